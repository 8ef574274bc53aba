import type { Server as HttpServer } from 'node:http';
import { createServer as createHttp2Server, type ServerHttp2Session } from 'node:http2';
import { createSecureContext, createServer, type SecureContext, type Server } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { Certificate } from '../../certificates/certificates.js';
import { trackCarriers } from './endings.js';
import { hostNameOf } from './hosts.js';
import type { Request, Response } from './visit.js';

const IDLE_MS = 120_000;
const MAX_STREAMS = 128;
/** What an upload may send in a round trip. It is also the most of one that is kept for an app that does not read it. */
const STREAM_WINDOW = 1024 * 1024;
const CONNECTION_WINDOW = 8 * STREAM_WINDOW;
/** Each cookie is a field. HTTP/2 counts 32 bytes for one, so the limit of 64 KB on all of them is met first. */
const MAX_HEADER_FIELDS = 2048;
/**
 * Past this, Node refuses a connection's requests. It counts what is written and not yet sent: whole files, which
 * `static/send.ts` limits to a part of this, and a chunk or two for each other stream.
 */
const SESSION_MEMORY_MB = 64;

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
    const http2 = createHttp2Server({
      settings: { maxConcurrentStreams: MAX_STREAMS, initialWindowSize: STREAM_WINDOW },
      maxHeaderListPairs: MAX_HEADER_FIELDS,
      maxSessionMemory: SESSION_MEMORY_MB,
    });
    http2.on('request', (request, response) => handle(request, response as unknown as Response));
    http2.on('session', (session) => {
      this.#sessions.add(session.on('close', () => this.#sessions.delete(session)));
      session.setLocalWindowSize(CONNECTION_WINDOW);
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
    trackCarriers(this.server);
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
