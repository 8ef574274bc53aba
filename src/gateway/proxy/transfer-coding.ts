import type { Transform } from 'node:stream';
import { createUnzip } from 'node:zlib';

/**
 * What undoes an answer's `Transfer-Encoding`, which holds for one connection only. Undefined if there is nothing to
 * undo but chunks, which the parser has done. It throws for a coding that it does not know.
 */
export function decoderFor(header: string | undefined): Transform | undefined {
  if (header === undefined || header === 'chunked') return undefined;
  const codings = header
    .toLowerCase()
    .split(',')
    .map((coding) => coding.trim())
    .filter((coding) => coding !== '' && coding !== 'identity');
  if (codings.at(-1) === 'chunked') codings.pop();
  if (codings.length === 0) return undefined;
  if (/^((x-)?gzip|deflate)$/.test(codings.join())) return createUnzip();
  throw new Error(`The transfer coding ${header} is not known.`);
}
