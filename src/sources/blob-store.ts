import { join } from 'node:path';
import type { Config } from '../config/config.js';
import { openDiskStore } from './stores/disk.js';
import type { BlobStore } from './stores/store.js';

export { BlobMissing, type BlobStore, type NewBlob } from './stores/store.js';

/** The bucket if one is set, else the data folder. */
export async function openBlobStore(config: Config): Promise<BlobStore> {
  if (!config.s3Url) return openDiskStore(join(config.dataDir, 'blobs'));
  const { openS3Store } = await import('./stores/s3.js');
  return openS3Store(config.s3Url, config);
}
