import { createRequire } from 'node:module';

const MAX_HEADER_BYTES = 64 * 1024;

export interface ResponseHead {
  status: number;
  /** Names and values, as sent. */
  headers: string[];
  keepAlive: boolean;
}

/** What follows a head. The numbers are llhttp's. */
export const FOLLOWS = { body: 0, nothing: 1, anotherProtocol: 2 } as const;

interface Listener {
  onHead(head: ResponseHead): (typeof FOLLOWS)[keyof typeof FOLLOWS];
  /** The chunk is a copy, and may be kept. */
  onBody(chunk: Buffer): void;
  onEnd(): void;
}

export interface ResponseParser {
  /** Returns the count of bytes that it used. */
  execute(bytes: Uint8Array): number | Error;
  /** Says that the connection has ended, which ends a body that has no length. */
  finish(): Error | undefined;
  close(): void;
}

type Slot = 'RESPONSE' | 'kOnHeaders' | 'kOnHeadersComplete' | 'kOnBody' | 'kOnMessageComplete';
type Binding = Record<Slot, number> &
  (new () => ResponseParser & {
    [slot: number]: unknown;
    initialize(type: number, owner: object, limit: number): void;
  });

// The llhttp parser of Node's own client. `http.request` and undici each cost more than the rest of a proxied request.
const { HTTPParser } = createRequire(import.meta.url)('node:_http_common') as { HTTPParser: Binding };

export function createResponseParser(listener: Listener): ResponseParser {
  const parser = new HTTPParser();
  parser.initialize(HTTPParser.RESPONSE, {}, MAX_HEADER_BYTES);
  // Long header lists, and trailers, come in parts.
  let parts: string[] = [];
  parser[HTTPParser.kOnHeaders] = (part: string[]) => parts.push(...part);
  parser[HTTPParser.kOnHeadersComplete] = (
    _major: number,
    _minor: number,
    headers: string[] | undefined,
    _method: undefined,
    _url: undefined,
    status: number,
    _reason: string,
    _upgrade: boolean,
    keepAlive: boolean,
  ) => listener.onHead({ status, headers: headers ?? parts.splice(0), keepAlive });
  parser[HTTPParser.kOnBody] = (chunk: Buffer) => listener.onBody(chunk);
  parser[HTTPParser.kOnMessageComplete] = () => {
    if (parts.length > 0) parts = [];
    listener.onEnd();
  };
  return parser;
}
