import { messageOf, ShiponceError } from '../../errors/error.js';
import { invalidSource } from '../paths.js';

/** One entry of an archive. A file's bytes must be read, or passed over, before the next member is asked for. */
export type Member = { name: string } & (
  | { type: 'file'; size: number; executable: boolean; bytes(): AsyncIterable<Buffer> }
  | { type: 'symlink' | 'hardlink'; target: string }
  | { type: 'folder' | 'special' }
);

/** Blames the archive for what a parser threw, but not for the server's own failures or the connection's. */
export function damaged(cause: unknown): Error {
  if (cause instanceof ShiponceError || (cause instanceof Error && 'syscall' in cause)) return cause;
  return invalidSource(`The archive is damaged or cut short (${messageOf(cause)}). Make it again and upload that.`);
}
