import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../config/config.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { installationOf, openBackupBucket } from './bucket.js';

/** Fetches a scheduled backup by its name, or the `latest`, for as long as the work takes. */
export async function withDownload<T>(
  config: Config,
  name: string,
  signal: AbortSignal,
  work: (file: string) => Promise<T>,
): Promise<T> {
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
  // A restore takes a data folder for empty if all that it holds starts with a dot.
  const folder = await mkdtemp(join(config.dataDir, '.download-'));
  async function download(): Promise<string> {
    const bucket = openBackupBucket(config);
    const names = name === 'latest' ? await bucket.list() : [name];
    if (new Set(names.map(installationOf)).size > 1)
      throw new Error('The bucket holds backups of several installations. Name one from `shiponce backups`.');
    const chosen = names.at(-1);
    if (!chosen)
      throw new Error('The bucket holds no backup. Check SHIPONCE_BACKUP_S3_URL and SHIPONCE_BACKUP_S3_PREFIX.');
    await bucket.download(chosen, join(folder, chosen), signal);
    return join(folder, chosen);
  }
  try {
    const file = await download().catch((error) => {
      throw new ShiponceError('cannot_restore', `Nothing was restored. ${messageOf(error)}`);
    });
    return await work(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
