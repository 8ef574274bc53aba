import { ShiponceError } from '../errors/error.js';

const MAX_DEPTH = 64;
export const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

/** A user's path as it goes into a message: bounded, with control characters spelled out. */
export const quoted = (path: string) => JSON.stringify(path.length > 200 ? `${path.slice(0, 200)}…` : path);

export const invalidSource = (message: string) => new ShiponceError('invalid_source', message);

export const isAbsolute = (path: string) => /^([/\\]|[a-z]:[/\\])/i.test(path);

/** The path as a manifest has it, whichever system wrote it. The root is ''. */
export function cleanPath(given: string): string {
  const tooLarge = (fault: string) =>
    new ShiponceError('source_too_large', `${quoted(given)} ${fault}. Shorten it, or leave it out.`);
  if (Buffer.byteLength(given) > MAX_PATH_BYTES) throw tooLarge(`is longer than ${MAX_PATH_BYTES} bytes`);
  if (/[\p{Cc}\p{Cs}]/u.test(given)) {
    throw invalidSource(`${quoted(given)} has a control character or broken Unicode in its name. Rename it.`);
  }
  const names = given
    .normalize('NFC')
    .split(/[/\\]/)
    .filter((name) => name !== '' && name !== '.');
  if (isAbsolute(given) || isAbsolute(names.join('/')) || names.includes('..')) {
    throw invalidSource(
      `${quoted(given)} points outside the source. Give each path from the source's root, with no leading slash, drive or "..".`,
    );
  }
  if (names.length > MAX_DEPTH) throw tooLarge(`is more than ${MAX_DEPTH} levels deep`);
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    throw tooLarge(`has a name longer than ${MAX_NAME_BYTES} bytes`);
  }
  return names.join('/');
}

export const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf('/'), 0));
