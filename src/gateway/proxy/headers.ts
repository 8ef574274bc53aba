import type { WorkerSettings } from '../protocol.js';
import { confineCookie } from '../serving/cookies.js';
import type { Peers } from '../serving/peers.js';
import type { Visit } from '../serving/visit.js';

/** Headers about one connection, which no proxy passes on (RFC 9110, 7.6.1). */
const HOP_BY_HOP = new Set([
  'connection',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

/** What the gateway writes or deals with itself. Some servers read `_` as `-`, and CGI reads `Proxy` as HTTP_PROXY. */
const OURS = /^(:|(host|content-length|expect|proxy|forwarded|x[-_]real[-_]ip)$|x[-_]forwarded([-_]|$))/;

/** Where CDNs put the visitor's address. Libraries believe them, so only a trusted proxy may send them. */
const PROXIES_ONLY = /^(true|x|x[-_]cluster|fastly|fly)[-_]client[-_]ip$|^cf[-_]connecting[-_]ip/;

/** The headers that `Connection` marks as meant for this hop alone. */
function namedBy(connection: string | undefined): string[] | undefined {
  if (connection === undefined || connection === 'keep-alive' || connection === 'close') return undefined;
  return connection.split(',').map((name) => name.trim().toLowerCase());
}

/** The visitor's headers as the app gets them, in their order and spelling. */
export function requestHeaders(visit: Visit, peers: Peers): string[] {
  const { request, authority, isHttp2 } = visit;
  const { rawHeaders } = request;
  const local = namedBy(request.headers.connection);
  const headers = ['host', authority];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index] as string;
    const key = name.toLowerCase();
    if (HOP_BY_HOP.has(key) || OURS.test(key) || local?.includes(key) || (isHttp2 && key === 'cookie')) continue;
    if (!PROXIES_ONLY.test(key) || peers.viaProxy(request)) headers.push(name, rawHeaders[index + 1] as string);
  }
  // HTTP/2 splits cookies into fields, and HTTP/1 allows one.
  if (isHttp2 && request.headers.cookie !== undefined) headers.push('cookie', request.headers.cookie);
  const length = request.headers['content-length'];
  if (length !== undefined) headers.push('content-length', length);

  const address = peers.addressOf(request);
  const scheme = peers.schemeOf(request);
  const port = authority.slice(authority.indexOf(':') + 1 || authority.length) || (scheme === 'https' ? '443' : '80');
  headers.push('x-forwarded-for', address, 'x-real-ip', address, 'x-forwarded-host', authority);
  headers.push('x-forwarded-proto', scheme, 'x-forwarded-port', port, 'via', `${request.httpVersion} shiponce`);
  return headers;
}

export interface AppAnswer {
  headers: string[];
  /** Unset if the app did not say. */
  length: number | undefined;
  isEventStream: boolean;
  /** The protocol that a 101 switches to. */
  upgrade: string;
}

/** The app's headers as the visitor gets them. */
export function readAnswer(raw: (Buffer | string)[], ownHosts: string[], settings: WorkerSettings): AppAnswer {
  const answer: AppAnswer = { headers: [], length: undefined, isEventStream: false, upgrade: '' };
  let local: string[] | undefined;
  for (let index = 0; index < raw.length; index += 2) {
    const name = (raw[index] as Buffer).toString('latin1');
    const value = (raw[index + 1] as Buffer).toString('latin1');
    const key = name.toLowerCase();
    if (key === 'connection') local = namedBy(local ? `${local},${value}` : value);
    else if (key === 'upgrade') answer.upgrade = value;
    else if (key === 'content-length') answer.length = Number(value);
    else if (key === 'set-cookie') answer.headers.push(name, confineCookie(value, ownHosts, settings));
    else if (!HOP_BY_HOP.has(key)) answer.headers.push(name, value);
    if (key === 'content-type') answer.isEventStream = /^text\/event-stream/i.test(value);
  }
  if (local) answer.headers = without(answer.headers, local);
  // Last, because Node mangles a non-ASCII Content-Disposition that follows the length.
  if (answer.length !== undefined) answer.headers.push('content-length', String(answer.length));
  return answer;
}

const without = (headers: string[], names: string[]) =>
  headers.filter((_, index) => !names.includes((headers[index - (index % 2)] as string).toLowerCase()));
