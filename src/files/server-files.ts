import { closeSync, openSync, readSync } from 'node:fs';

/** The first item of every backup. */
export const BACKUP_HEADER = 'shiponce-backup.json';
const HEAD_BYTES = 4096;

/** Whether a folder with these children is a server's data folder. */
export const isDataFolder = (children: { name: string }[]) =>
  children.some(({ name }) => name === 'locks') &&
  children.some(({ name }) => name === 'folder-id' || name === 'secret.key');

/** Whether a file that starts with these bytes is a backup, which may have any name. */
export function isBackup(start: Buffer): boolean {
  if (start[0] !== 0x1f || start[1] !== 0x8b) return false;
  // Loaded only now, for the sake of the CLI's start.
  const { constants, gunzipSync } = process.getBuiltinModule('node:zlib');
  try {
    const tar = gunzipSync(start.subarray(0, HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    return tar.toString('latin1', 0, BACKUP_HEADER.length) === BACKUP_HEADER;
  } catch {
    return false;
  }
}

export function readStart(path: string): Buffer {
  const file = openSync(path, 'r');
  try {
    const start = Buffer.alloc(HEAD_BYTES);
    return start.subarray(0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}

export const serverKeysNote = (path: string) => `${path} was left out, as it holds the keys of a Shiponce server.`;
