import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { messageOf } from '../errors/error.js';
import { readArchive } from './archive.js';
import { KeyNeeded } from './encryption.js';
import { CONTENTS, type Contents, contentsSchema, DATABASE, FORMAT, HEADER, headerSchema } from './format.js';

/** Reads a backup to its checksum, leaving its database at `databasePath`, and returns what it holds. */
export async function verify(
  file: string,
  databasePath: string,
  signal: AbortSignal,
  keys?: string,
): Promise<Contents> {
  let format: number | undefined;
  let contents: Contents | undefined;
  try {
    for await (const { name, content } of readArchive(file, signal, keys)) {
      if (name === HEADER) format = headerSchema.parse(await json(content)).format;
      if (format === undefined || format > FORMAT) break;
      if (name === DATABASE) await writeFile(databasePath, content, { mode: 0o600, flush: true });
      if (name === CONTENTS) contents = contentsSchema.parse(await json(content));
    }
  } catch (error) {
    // The system's errors, such as a full disk, are no fault of the file.
    if (error instanceof Error && ('syscall' in error || error instanceof KeyNeeded)) throw error;
    throw new Error(`${file} is damaged, cut short or no backup (${messageOf(error)}). Copy it again, or use another.`);
  }
  if (format !== undefined && format > FORMAT) {
    throw new Error(`${file} has format ${format}, and this Shiponce reads up to format ${FORMAT}. Upgrade Shiponce.`);
  }
  if (!contents || !existsSync(databasePath)) throw new Error(`${file} was not made by \`shiponce backup\`.`);
  return contents;
}
