import { contentType, lookup } from 'mime-types';
import type { Files } from '../../sites/files.js';
import type { File } from '../../sites/reading.js';
import { type Body, bodyOf, type Coding } from './bodies.js';
import { isImmutable } from './hashed.js';

const COMPRESSIBLE = /^text\/|[/+](json|xml|javascript|wasm|ttf|otf|yaml|toml|vnd\.microsoft\.icon)\b/;
const MIN_COMPRESSED = 512;
const MAX_COMPRESSED = 16 * 1024 * 1024;
const SUFFIXES = [
  ['br', '.br'],
  ['gzip', '.gz'],
] as const;

/** One encoding of a file, with everything about its answer that does not depend on the request. */
export interface Variant {
  body: Body;
  /** Unset where we compress. */
  size: number | undefined;
  etag: string;
  /** All but the length. */
  headers: string[];
}

export interface Resource {
  status: number;
  plain: Variant & { size: number };
  br?: Variant;
  gzip?: Variant;
}

interface Origin {
  accountId: string;
  files: Files;
  /** From `_headers`. */
  custom: Map<string, string[]>;
}

export async function describeFile(
  file: File,
  status: number,
  { accountId, files, custom }: Origin,
): Promise<Resource> {
  const forGood = status === 200 && isImmutable(file.path);
  const fields = new Map([
    ['content-type', [typeOf(file.path)]],
    ['cache-control', [forGood ? 'public, max-age=31536000, immutable' : 'no-cache']],
    ['x-content-type-options', ['nosniff']],
    ['accept-ranges', status === 200 ? ['bytes'] : []],
    ...custom,
  ]);
  // A file has one type, so the last rule wins where others add up.
  const type = fields.get('content-type')?.slice(-1) ?? [];
  fields.set('content-type', type);

  const fits = file.size >= MIN_COMPRESSED && file.size <= MAX_COMPRESSED;
  const compressible =
    fits && COMPRESSIBLE.test(type.join()) && !fields.get('cache-control')?.join().includes('no-transform');
  const copies = await Promise.all(
    SUFFIXES.map(async ([coding, suffix]) => ({ coding, stored: await files.public(file.path + suffix) })),
  );
  const codings = fields.get('content-encoding')?.length ? [] : copies.filter(({ stored }) => stored || compressible);
  if (codings.length > 0) fields.set('vary', [...(fields.get('vary') ?? []), 'Accept-Encoding']);

  const shared = [...fields].flatMap(([name, values]) => {
    if (name === 'set-cookie') return values.flatMap((value) => [name, value]);
    return values.length > 0 ? [name, [...new Set(values)].join(', ')] : [];
  });
  const variant = (body: Body, size: number | undefined, coding?: Coding): Variant => {
    const etag = `"${body.hash.slice(0, 32)}${coding ? `-${coding}` : ''}"`;
    const headers = [
      ...shared,
      ...(status === 200 ? ['etag', etag] : []),
      ...(coding ? ['content-encoding', coding] : []),
    ];
    return { body, size, etag, headers };
  };

  const resource: Resource = {
    status,
    plain: { ...variant(bodyOf(accountId, file.hash), file.size), size: file.size },
  };
  for (const { coding, stored } of codings) {
    const body = stored ? bodyOf(accountId, stored.hash) : bodyOf(accountId, file.hash, coding);
    resource[coding] = variant(body, stored?.size, coding);
  }
  return resource;
}

function typeOf(path: string): string {
  if (/\/(apple-app-site-association|\.well-known\/webfinger)$/.test(path)) return 'application/json';
  // Files with no extension are mostly text: LICENSE, CNAME, proofs of ownership.
  const type = /\.[^/.]+$/.test(path) ? lookup(path) || 'application/octet-stream' : 'text/plain';
  return contentType(type) || type;
}
