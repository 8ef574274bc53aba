import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { BlobMissing, openBlobStore } from '../../src/sources/blob-store.js';
import { contentOf } from '../../src/sources/content.js';
import { folder, writeFiles } from '../support/folders.js';
import { hasS3, startS3 } from '../support/s3.js';
import { ACCOUNT, filesUnder, testSources } from '../support/sources.js';

function blobOf(bytes) {
  const content = contentOf(Buffer.from(bytes));
  return { ...content, key: `acct/${content.hash}` };
}
const open = (env) => openBlobStore(readConfig({ SHIPONCE_DATA_DIR: folder(), ...env }));

function conformance(settings) {
  it('lists, reads and removes what it wrote', async () => {
    const { blobs, keys } = await testSources(await settings());
    const large = randomBytes(300_000);
    const written = ['', large, ...'abcdefghijkl'].map(blobOf);
    await blobs.write(written);
    expect(await keys()).toEqual(written.map(({ key }) => key).sort());
    expect((await buffer(await blobs.read(written[1].key))).equals(large)).toBe(true);
    expect(readFileSync(await blobs.localPath(written[0].key), 'utf8')).toBe('');

    await blobs.remove(written[1].key);
    await blobs.remove(written[1].key);
    await expect(blobs.read(written[1].key)).rejects.toThrow(BlobMissing);
    await expect(blobs.read('../secret.key')).rejects.toThrow(BlobMissing);
  });

  it('keeps no part of a write that failed', async () => {
    const { blobs, keys, config } = await testSources(await settings());
    async function* broken() {
      yield Buffer.from('half');
      throw new Error('cut off');
    }
    await expect(blobs.write([{ ...blobOf('half and half'), open: broken }])).rejects.toThrow('cut off');
    expect(await keys()).toEqual([]);
    expect(filesUnder(config.dataDir)).toEqual([]);
  });

  it('holds sources until they are collected', async () => {
    const { sources, database, contents, keys } = await testSources(await settings());
    const digest = await sources.addFiles(ACCOUNT, { 'index.html': 'hi' });
    expect(await contents(digest)).toEqual({ 'index.html': 'hi' });
    await database.db.updateTable('source_manifests').set({ touched_at: 1 }).execute();
    await sources.collect(ACCOUNT, async () => new Set());
    expect(await keys()).toEqual([]);
  });
}

describe('the disk store', () => {
  conformance(async () => ({}));

  it('sweeps what a dead process left, and not what a living one is writing', async () => {
    const { blobs, config } = await testSources();
    const incoming = join(config.dataDir, 'blobs/.incoming');
    mkdirSync(incoming);
    writeFiles(incoming, { 'dead/0': 'x', 'living/0': 'y' });
    utimesSync(join(incoming, 'dead'), 1, 1);
    await blobs.sweep();
    expect(filesUnder(incoming)).toEqual([join(incoming, 'living/0')]);
  });
});

describe.skipIf(!hasS3)('the S3 store', () => {
  let s3: Awaited<ReturnType<typeof startS3>>;
  beforeAll(async () => {
    s3 = await startS3();
  });
  afterAll(() => s3?.stop());

  conformance(async () => ({ ...(await s3.bucket()), SHIPONCE_S3_PREFIX: 'ship/' }));

  it('bounds its cache, dropping what was used longest ago', async () => {
    const { blobs, config } = await testSources({ ...(await s3.bucket()), SHIPONCE_S3_CACHE_MB: '1' });
    const written = Array.from({ length: 8 }, () => blobOf(randomBytes(300_000)));
    await blobs.write(written);
    const paths = [];
    for (const [index, { key }] of written.entries()) {
      const [path, same] = await Promise.all([blobs.localPath(key), blobs.localPath(key)]);
      expect(same).toBe(path);
      utimesSync(path, index + 1, index + 1);
      paths.push(path);
    }
    expect(filesUnder(config.dataDir).sort()).toEqual(paths.slice(-3).sort());
    expect(statSync(await blobs.localPath(written[0].key)).size).toBe(300_000);
  });

  it('refuses to start with a wrong secret, a missing bucket or no server', async () => {
    const env = await s3.bucket();
    await expect(open({ ...env, SHIPONCE_S3_SECRET_ACCESS_KEY: 'wrong' })).rejects.toThrow('SignatureDoesNotMatch');
    await expect(open({ ...env, SHIPONCE_S3_URL: `${env.SHIPONCE_S3_URL}x` })).rejects.toThrow('NoSuchBucket');
    await expect(open({ SHIPONCE_S3_URL: env.SHIPONCE_S3_URL })).rejects.toThrow('SHIPONCE_S3_ACCESS_KEY_ID');
    const stopped = await startS3();
    const gone = await stopped.bucket().finally(stopped.stop);
    await expect(open(gone)).rejects.toMatchObject({
      code: 'cannot_start',
      message: expect.stringContaining('does not answer'),
    });
  });
});
