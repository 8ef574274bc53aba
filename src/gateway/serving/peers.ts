import { BlockList, isIP } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { WorkerSettings } from '../protocol.js';
import type { Request } from './visit.js';

/** Who sent a request and how, believing `X-Forwarded-*` only from trusted proxies. */
export class Peers {
  readonly #trusted = new BlockList();
  readonly #verdicts = new LRUCache<string, boolean>({
    max: 1000,
    memoMethod: (address) => isIP(address) !== 0 && this.#trusted.check(address, familyOf(address)),
  });

  constructor(private readonly settings: Pick<WorkerSettings, 'trustedProxies' | 'publicScheme' | 'httpsPort'>) {
    for (const entry of settings.trustedProxies) {
      const [address = '', bits] = entry.split('/');
      if (bits) this.#trusted.addSubnet(address, Number(bits), familyOf(address));
      else this.#trusted.addAddress(address, familyOf(address));
    }
  }

  viaProxy(request: Request): boolean {
    return this.settings.trustedProxies.length > 0 && this.#verdicts.memo(peerOf(request));
  }

  /** The nearest address that is not a trusted proxy. Anything further left, the visitor could have written. */
  addressOf(request: Request): string {
    let address = peerOf(request);
    if (!this.viaProxy(request)) return address;
    for (const entry of listOf(request.headers['x-forwarded-for']).reverse()) {
      const hop = entry.replace(/^\[(.+)\](:\d+)?$|^([\d.]+):\d+$/, '$1$3');
      if (isIP(hop) === 0) break;
      address = hop;
      if (!this.#verdicts.memo(hop)) break;
    }
    return address;
  }

  schemeOf(request: Request): 'http' | 'https' {
    const claimed = this.viaProxy(request) ? listOf(request.headers['x-forwarded-proto']).at(-1) : undefined;
    if (claimed === 'http' || claimed === 'https') return claimed;
    if (this.settings.httpsPort === undefined) return this.settings.publicScheme ?? 'http';
    return (request.socket as TLSSocket).encrypted ? 'https' : 'http';
  }
}

const familyOf = (address: string) => (address.includes(':') ? 'ipv6' : 'ipv4');

const listOf = (header: string | string[] = '') =>
  String(header)
    .split(',')
    .map((item) => item.trim().toLowerCase());

function peerOf(request: Request): string {
  const address = request.socket.remoteAddress ?? '';
  return address.startsWith('::ffff:') ? address.slice(7) : address;
}
