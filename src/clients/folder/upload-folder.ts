import { openAsBlob, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { ManifestBody, ManifestEntry } from '../../contract/sources.js';
import { sha256 } from '../../files/hash-file.js';
import type { ImportCommand } from '../../files/left-out.js';
import { readLink } from '../../files/read-link.js';
import { serverKeysNote } from '../../files/server-files.js';
import { ApiError } from '../sdk/api-error.js';
import type { Http } from '../sdk/http.js';
import { sendSource, type Uploaded, type UploadOptions } from '../sdk/upload/send.js';
import { type LastUpload, readRecord, recordPath, writeRecord } from './last-upload.js';
import { SMALL_FILE_BYTES, scan } from './scan.js';
import { walk } from './walk.js';

export interface UploadedFolder extends Uploaded {
  files: number;
  /** What was left out, and what to do about it. */
  notes: string[];
}

type Listing = Omit<LastUpload, 'digest'>;

/** Makes a source of a local folder, reading and sending only what changed since its last upload. */
export async function uploadFolder(
  http: Http,
  directory: string,
  options: UploadOptions & { env?: NodeJS.ProcessEnv; importCommand?: ImportCommand } = {},
): Promise<UploadedFolder> {
  const root = resolve(directory);
  const record = recordPath(options.env ?? process.env, root, http.url);
  const last = readRecord(record);
  const before = new Map(last?.files.map((file) => [file[0], file]));
  try {
    const { files: paths, links, parts, notes } = await walk(root, options.importCommand);
    const { files, backups } = await scan(root, paths, before, options.signal);
    for (const [path, bytes] of parts) files.push([path, sha256(bytes), bytes.length, 0, 0, 0, 0]);
    const listing: Listing = {
      files,
      links: links.map((path) => [path, readLink(root, path)]),
    };
    const read = async ({ path, size }: { path: string; size: number }) =>
      parts.get(path) ??
      (size > SMALL_FILE_BYTES ? ((await openAsBlob(join(root, path))) as Blob) : readFileSync(join(root, path)));
    const source = { entries: () => entriesOf(listing), delta: last && deltaOf(listing, last, before), read };
    const uploaded = await sendSource(http, source, options);
    if (uploaded.digest !== last?.digest || listing.files.some((file) => file !== before.get(file[0]))) {
      writeRecord(record, { digest: uploaded.digest, ...listing }, !last);
    }
    return { ...uploaded, files: files.length + links.length, notes: [...notes, ...backups.map(serverKeysNote)] };
  } catch (error) {
    const { syscall, path, code } = error as NodeJS.ErrnoException;
    if (!syscall || !path) throw error;
    const next =
      path === join(root, '')
        ? 'Name the folder that holds your app'
        : 'Fix or rename it, or list it in .shiponceignore';
    throw new ApiError('invalid_source', `${path} cannot be read (${code}). ${next}.`);
  }
}

const entriesOf = ({ files, links }: Listing): ManifestEntry[] => [
  ...files.map(([path, hash, size, executable]) => ({ path, hash, size, executable: executable ? true : undefined })),
  ...links.map(([path, link]) => ({ path, link })),
];

/** Every link is sent again, since what it leads to may have changed. */
function deltaOf(now: Listing, last: LastUpload, before: Map<string, Listing['files'][number]>): ManifestBody {
  const gone = new Set(before.keys());
  const changed = now.files.filter(([path, hash, , executable]) => {
    const known = before.get(path);
    gone.delete(path);
    return known?.[1] !== hash || known[3] !== executable;
  });
  const removed = [...gone, ...last.links.map(([path]) => path)];
  return {
    files: entriesOf({ files: changed, links: now.links }),
    base: { digest: last.digest, removed, count: now.files.length + now.links.length },
  };
}
