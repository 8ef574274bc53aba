import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Http2ServerRequest } from 'node:http2';
import type { Writable } from 'node:stream';
import type { Route, Target } from '../../routing/route.js';
import { lingerAfterAnswer } from './endings.js';
import { drop } from './http1.js';
import type { Recorder } from './recorder.js';

export type Request = IncomingMessage | Http2ServerRequest;

/** What responses over HTTP/1 and HTTP/2 have in common. */
export interface Response extends Writable, Pick<ServerResponse, 'headersSent'> {
  writeHead(status: number, headers: string[]): unknown;
}

/** One request and its answer. Headers are flat lists of names and values throughout. */
export class Visit {
  /** The host name in lowercase, with no port. */
  host = '';
  /** The host as the visitor wrote it, with its port. */
  authority = '';
  /** The path and query, as sent. */
  target = '/';
  /** The part of the path that its service does not see, or nothing. */
  prefix = '';
  /** The path and query that its service sees. */
  innerTarget = '/';
  /** Whether it was already passed on again after an app hung. */
  outlastedHang = false;
  /** Set on a server with HTTPS, for a preview that has no certificate. */
  lacksHttps = false;
  /** What a server's rules set in its answer, by lowercase name. */
  ruledHeaders: Map<string, string[]> | undefined;
  /** Set once it is known which service has its path. */
  route: Route | undefined = undefined;
  servedBy: Target | undefined = undefined;

  constructor(
    readonly request: Request,
    readonly response: Response,
    private readonly recorder: Recorder,
    /** Set when the visitor asks to switch protocols: the bytes that followed the request's head. */
    readonly upgrade?: Buffer,
  ) {}

  get isHttp2(): boolean {
    return this.request.httpVersionMajor === 2;
  }

  /** Whether the visitor has hung up. */
  get gone(): boolean {
    return 'stream' in this.request ? this.request.stream.destroyed : this.request.socket.destroyed;
  }

  count(status: number): void {
    this.recorder.record(this, status);
  }

  begin(status: number, headers: string[]): void {
    this.response.writeHead(status, this.isHttp2 ? joinRepeats(headers) : headers);
    this.count(status);
    if (!this.request.complete && !this.isHttp2) lingerAfterAnswer(this.request.socket);
  }

  /** Sends the headers ahead of the body. Node's `flushHeaders` would mangle those that are not ASCII. */
  flush(): void {
    if (!this.isHttp2) this.response.write('', 'latin1');
  }

  answer(status: number, headers: string[], body?: Buffer): void {
    this.begin(status, headers);
    if (body && this.request.method !== 'HEAD') this.response.end(body);
    else this.response.end();
  }

  /** Ends it so that the visitor can tell that the answer is not whole. */
  breakOff(): void {
    if (this.isHttp2) this.response.destroy(new Error('The answer was cut short.'));
    else drop(this.request.socket);
  }
}

/** Node refuses to send some headers twice over HTTP/2. Joining them keeps their meaning, but for cookies. */
function joinRepeats(headers: string[]): string[] {
  const joined: string[] = [];
  const places = new Map<string, number>();
  for (let index = 0; index < headers.length; index += 2) {
    const name = (headers[index] as string).toLowerCase();
    const value = headers[index + 1] as string;
    const place = name === 'set-cookie' ? undefined : places.get(name);
    if (place === undefined) places.set(name, joined.push(name, value) - 1);
    else joined[place] += `, ${value}`;
  }
  return joined;
}
