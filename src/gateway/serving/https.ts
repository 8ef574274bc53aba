import type { Server as HttpServer } from 'node:http';
import { createServer as createHttp2Server, type ServerHttp2Session } from 'node:http2';
import { createSecureContext, createServer, type SecureContext, type Server } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { Certificate } from '../../certificates/certificates.js';
import { hostNameOf } from './hosts.js';
import type { Request, Response } from './visit.js';

const IDLE_MS = 120_000;

type CertificateOf = (host: string) => Promise<Certificate | undefined>;

/** Ends TLS with the certificate of the name asked for, then speaks HTTP/2 or hands over to the HTTP/1 server. */
export class Https {
  readonly server: Server;
  readonly #sessions = new Set<ServerHttp2Session>();
  readonly #byHost: LRUCache<string, SecureContext>;

  constructor(certificateOf: CertificateOf, http1: HttpServer, handle: (request: Request, response: Response) => void) {
    // Thousands of hosts may share one wildcard certificate.
    const byCertificate = new LRUCache<string, SecureContext>({ max: 1000 });
    this.#byHost = new LRUCache({
      max: 1000,
      ignoreFetchAbort: true,
      async fetchMethod(host) {
        const found = await certificateOf(host);
        if (!found) return undefined;
        const context = byCertificate.get(found.cert) ?? createSecureContext({ cert: found.cert, key: found.key });
        byCertificate.set(found.cert, context);
        return context;
      },
    });

    // Extended CONNECT is not offered, so browsers open WebSockets over HTTP/1.1.
    const http2 = createHttp2Server({ settings: { maxConcurrentStreams: 256 }, maxSessionMemory: 64 });
    http2.on('request', (request, response) => handle(request, response as unknown as Response));
    http2.on('session', (session) => {
      this.#sessions.add(session.on('close', () => this.#sessions.delete(session)));
      session.setTimeout(IDLE_MS, () => session.close());
    });

    this.server = createServer({
      ALPNProtocols: ['h2', 'http/1.1'],
      // Long enough for a new host's first certificate to be issued meanwhile.
      handshakeTimeout: 40_000,
      noDelay: true,
      SNICallback: (name, done) => {
        this.#byHost.fetch(hostNameOf(name) ?? '').then((context) => done(null, context), done);
      },
    });
    this.server.on('tlsClientError', (_, socket) => socket.destroy());
    this.server.on('secureConnection', (socket) => {
      (socket.alpnProtocol === 'h2' ? http2 : http1).emit('connection', socket);
    });
  }

  forgetCertificates(): void {
    this.#byHost.clear();
  }

  /** Tells HTTP/2 clients to finish what they began and to reconnect. */
  goAway(): void {
    for (const session of this.#sessions) session.close();
  }
}
