import { join } from 'node:path';
import type { Config } from '../../config/config.js';
import { MB } from '../../config/storage.js';
import { messageOf, ShiponceError } from '../../errors/error.js';
import { inParallel } from '../../files/in-parallel.js';
import { connectBucket, elements } from './bucket.js';
import { openCache } from './cache.js';
import { BlobMissing, type BlobStore, checkedKey, isKey, REMOVE_MS } from './store.js';

const WRITES_AT_ONCE = 16;

export async function openS3Store(url: string, config: Config): Promise<BlobStore> {
  const { s3AccessKeyId: accessKeyId, s3SecretAccessKey: secretAccessKey, s3Region: region, s3Prefix: prefix } = config;
  if (!accessKeyId || !secretAccessKey) {
    throw new ShiponceError(
      'cannot_start',
      'SHIPONCE_S3_URL is set: set SHIPONCE_S3_ACCESS_KEY_ID and SHIPONCE_S3_SECRET_ACCESS_KEY too.',
    );
  }
  const bucket = connectBucket(url, { accessKeyId, secretAccessKey, region });
  const targetOf = (key: string) => prefix + checkedKey(key);

  async function listPage(query: Record<string, string>) {
    const target = `?${new URLSearchParams({ 'list-type': '2', prefix, ...query })}`;
    const xml = await (await bucket({ method: 'GET', target }))?.text();
    if (!xml?.includes('<ListBucketResult')) throw new Error('The URL does not name a bucket.');
    return xml;
  }

  async function read(key: string) {
    const body = await bucket({ method: 'GET', target: targetOf(key) });
    if (!body) throw new BlobMissing(key);
    return body;
  }

  await listPage({ 'max-keys': '1' }).catch((error) => {
    throw new ShiponceError('cannot_start', `The bucket at SHIPONCE_S3_URL cannot be listed. ${messageOf(error)}`);
  });

  return {
    ...(await openCache(join(config.dataDir, 'cache'), config.s3CacheMb * MB, read)),
    read,

    async *list() {
      for (let query = {}; ; ) {
        const xml = await listPage(query);
        for (const object of elements(xml, 'Contents')) {
          const key = elements(object, 'Key').join().slice(prefix.length);
          if (isKey(key)) yield { key, size: Number(elements(object, 'Size')[0]) };
        }
        const [token] = elements(xml, 'NextContinuationToken');
        if (!token) return;
        query = { 'continuation-token': token };
      }
    },

    write: (blobs) =>
      inParallel(blobs, WRITES_AT_ONCE, async (blob) => {
        await (await bucket({ method: 'PUT', target: targetOf(blob.key), blob }))?.dump();
      }),

    async remove(key) {
      await (await bucket({ method: 'DELETE', target: targetOf(key), signal: AbortSignal.timeout(REMOVE_MS) }))?.dump();
    },
  };
}
