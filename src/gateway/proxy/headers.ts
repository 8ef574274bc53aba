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

/** Some servers want a length from these even when it is 0. */
const WITH_BODY = new Set<string | undefined>(['POST', 'PUT', 'PATCH']);

/** The headers that `Connection` marks as meant for this hop alone. */
function namedBy(connection: string | undefined): string[] | undefined {
  if (connection === undefined || connection === 'keep-alive' || connection === 'close') return undefined;
  return connection.split(',').map((name) => name.trim().toLowerCase());
}

/**
 * The request line and headers that the app gets, with the visitor's own in their order and spelling. Node's HTTP/1 and
 * HTTP/2 parsers let no line break into any part.
 */
export function requestHead(visit: Visit, peers: Peers, bodySize: number, keepAlive: boolean): string {
  const { request, authority, isHttp2 } = visit;
  const { rawHeaders, headers } = request;
  const local = namedBy(headers.connection);
  let head = `${request.method} ${visit.innerTarget} HTTP/1.1\r\nHost: ${authority}\r\n`;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index] as string;
    const key = name.toLowerCase();
    if (HOP_BY_HOP.has(key) || OURS.test(key) || local?.includes(key) || (isHttp2 && key === 'cookie')) continue;
    if (!PROXIES_ONLY.test(key) || peers.viaProxy(request)) head += `${name}: ${rawHeaders[index + 1]}\r\n`;
  }
  // HTTP/2 splits cookies into fields, and HTTP/1 allows one.
  if (isHttp2 && headers.cookie !== undefined) head += `Cookie: ${headers.cookie}\r\n`;

  if (bodySize === Number.POSITIVE_INFINITY) head += 'Transfer-Encoding: chunked\r\n';
  else if (bodySize > 0 || WITH_BODY.has(request.method)) head += `Content-Length: ${bodySize}\r\n`;
  if (visit.upgrade) head += `Connection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\n`;
  else if (!keepAlive) head += 'Connection: close\r\n';

  if (visit.prefix) head += `X-Forwarded-Prefix: ${visit.prefix}\r\n`;
  const address = peers.addressOf(request);
  const scheme = peers.schemeOf(request);
  const port = authority.slice(authority.indexOf(':') + 1 || authority.length) || (scheme === 'https' ? '443' : '80');
  head += `X-Forwarded-For: ${address}\r\nX-Real-IP: ${address}\r\nX-Forwarded-Host: ${authority}\r\n`;
  return `${head}X-Forwarded-Proto: ${scheme}\r\nX-Forwarded-Port: ${port}\r\nVia: ${request.httpVersion} shiponce\r\n\r\n`;
}

export interface AppAnswer {
  headers: string[];
  /** Unset if the app did not say. */
  length: number | undefined;
  isEventStream: boolean;
  transferCoding: string | undefined;
  keepAlive: string | undefined;
  /** The protocol that a 101 switches to. */
  upgrade: string;
}

/** The app's headers as the visitor gets them. */
export function readAnswer(raw: string[], ownHosts: string[], settings: WorkerSettings): AppAnswer {
  const answer: AppAnswer = {
    headers: [],
    length: undefined,
    isEventStream: false,
    transferCoding: undefined,
    keepAlive: undefined,
    upgrade: '',
  };
  let local: string[] | undefined;
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index] as string;
    const value = raw[index + 1] as string;
    const key = name.toLowerCase();
    if (key === 'connection') local = namedBy(local ? `${local},${value}` : value);
    else if (key === 'keep-alive') answer.keepAlive = value;
    else if (key === 'upgrade') answer.upgrade = value;
    else if (key === 'transfer-encoding')
      answer.transferCoding = answer.transferCoding ? `${answer.transferCoding},${value}` : value;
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
