import { UnusableLine } from './pattern.js';

export const MAX_RULE_FILE_BYTES = 1024 * 1024;
const MAX_LINES = 10_000;
const MAX_LINE_LENGTH = 8192;

/** Calls `read` with each trimmed line that is neither blank nor a comment, and returns a note for each that it refused. */
export function readLines(bytes: Uint8Array, read: (line: string) => void): string[] {
  if (bytes.length > MAX_RULE_FILE_BYTES) return ['The file was skipped: it is larger than 1 MB.'];
  const notes: string[] = [];
  let used = 0;
  for (const [index, raw] of new TextDecoder()
    .decode(bytes)
    .split(/\r\n?|\n/)
    .entries()) {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) continue;
    if (++used > MAX_LINES)
      return [...notes, `Line ${index + 1} and the rest were skipped: the limit is 10,000 lines.`];
    try {
      read(line.length > MAX_LINE_LENGTH ? tooLong() : line);
    } catch (error) {
      if (!(error instanceof UnusableLine)) throw error;
      notes.push(`Line ${index + 1} was skipped: ${error.message}.`);
    }
  }
  return notes;
}

function tooLong(): never {
  throw new UnusableLine(`it is longer than ${MAX_LINE_LENGTH} characters`);
}
