import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';
import parseRange from 'range-parser';
import type { SourceReader } from '../../sources/sources.js';
import { sendPage } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';
import { Bodies, type Coding } from './bodies.js';
import type { Resource, Variant } from './resource.js';

/** Larger files are streamed from disk. */
const MAX_IN_MEMORY = 1024 * 1024;
/** While an HTTP/2 connection has this much waiting to be sent, its further files are streamed too. */
const MAX_UNSENT = 16 * 1024 * 1024;
/** A file up to the size of a streamed chunk takes no more memory when it is sent whole. */
const CHUNK = 64 * 1024;

interface Part {
  status: number;
  headers: string[];
  range?: { start: number; end: number };
}

/** Sends files: encodings, conditions, ranges and HEAD. */
export class Sender {
  readonly bodies: Bodies;
  /** By HTTP/2 session. */
  readonly #unsent = new WeakMap<object, { bytes: number }>();
  readonly #accepted = new LRUCache<string, Coding[]>({
    max: 100,
    memoMethod(header) {
      const negotiator = new Negotiator({ headers: { 'accept-encoding': header } });
      return (['br', 'gzip'] as const).filter((coding) => negotiator.encoding([coding]));
    },
  });

  constructor(private readonly reader: SourceReader) {
    this.bodies = new Bodies(reader);
  }

  /** Returns a promise only where it has to wait. */
  send(visit: Visit, resource: Resource): Promise<void> | undefined {
    const { headers } = visit.request;
    const best = headers.range === undefined ? this.#choose(resource, headers['accept-encoding']) : resource.plain;
    const bytes = this.bodies.peek(best.body);
    const fromDisk =
      (best.size ?? 0) > MAX_IN_MEMORY || !this.#reserve(visit, best.size ?? bytes?.length ?? resource.plain.size);
    // What we compress is not on disk.
    const variant = fromDisk && best.size === undefined ? resource.plain : best;
    const part =
      resource.status === 200 ? partWanted(visit, variant) : { status: resource.status, headers: variant.headers };
    if (!part) return undefined;
    if (fromDisk) return this.#stream(visit, variant, variant.size ?? 0, part);
    if (!bytes) return this.bodies.load(variant.body).then((loaded) => sendBytes(visit, loaded, part));
    sendBytes(visit, bytes, part);
    return undefined;
  }

  /** Counts a file against its connection until it has been sent. Returns false if there is no room for it. */
  #reserve({ request, response }: Visit, size: number): boolean {
    const session = size > CHUNK && 'stream' in request ? request.stream.session : undefined;
    if (!session) return true;
    const unsent = this.#unsent.get(session) ?? { bytes: 0 };
    if (unsent.bytes >= MAX_UNSENT) return false;
    this.#unsent.set(session, unsent);
    unsent.bytes += size;
    response.on('close', () => {
      unsent.bytes -= size;
    });
    return true;
  }

  #choose(resource: Resource, acceptEncoding: string | string[] | undefined): Variant {
    if (typeof acceptEncoding !== 'string' || !(resource.br || resource.gzip)) return resource.plain;
    for (const coding of this.#accepted.memo(acceptEncoding)) if (resource[coding]) return resource[coding];
    return resource.plain;
  }

  async #stream(visit: Visit, { body }: Variant, size: number, { status, headers, range }: Part): Promise<void> {
    const file = await open(await this.reader.localPath(body.accountId, body.hash));
    try {
      if (visit.gone) return;
      visit.begin(status, [...headers, 'content-length', String(range ? range.end - range.start + 1 : size)]);
      if (visit.request.method === 'HEAD') visit.response.end();
      else await pipeline(file.createReadStream({ ...range, autoClose: false }), visit.response);
    } finally {
      await file.close();
    }
  }
}

function sendBytes(visit: Visit, bytes: Buffer, { status, headers, range }: Part): void {
  const body = range ? bytes.subarray(range.start, range.end + 1) : bytes;
  visit.answer(status, [...headers, 'content-length', String(body.length)], body);
}

/** Weighs conditions and ranges in the order of RFC 9110, 13.2.2. Undefined if that has answered the request. */
function partWanted(visit: Visit, { etag, headers, size }: Variant): Part | undefined {
  const {
    'if-match': ifMatch,
    'if-none-match': ifNoneMatch,
    range,
    'if-range': ifRange = etag,
  } = visit.request.headers;
  if (ifMatch !== undefined && !tagsOf(ifMatch).some((tag) => tag === '*' || tag === etag)) {
    sendPage(visit, 'changed');
    return undefined;
  }
  if (ifNoneMatch !== undefined && tagsOf(ifNoneMatch).some((tag) => tag === '*' || tag.replace('W/', '') === etag)) {
    visit.answer(304, headers);
    return undefined;
  }
  const whole = { status: 200, headers };
  if (!range?.startsWith('bytes=') || ifRange !== etag || !size || visit.request.method !== 'GET') return whole;
  // The parser refuses a suffix longer than the file, which RFC 9110 reads as all of it.
  const ranges = parseRange(size, Number(range.slice('bytes='.length)) < -size ? 'bytes=0-' : range, { combine: true });
  if (ranges === -1) {
    visit.answer(416, ['content-range', `bytes */${size}`, 'content-length', '0']);
    return undefined;
  }
  // A server may ignore a range, and does so here for malformed ones and for several at once.
  const [only, another] = ranges === -2 ? [] : ranges;
  if (!only || another) return whole;
  return {
    status: 206,
    headers: [...headers, 'content-range', `bytes ${only.start}-${only.end}/${size}`],
    range: only,
  };
}

const tagsOf = (header: string) => header.split(',').map((tag) => tag.trim());
