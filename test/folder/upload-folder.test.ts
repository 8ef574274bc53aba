import { randomBytes } from 'node:crypto';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { backUp } from '../../src/backup/back-up.js';
import { SMALL_FILE_BYTES, scan } from '../../src/clients/folder/scan.js';
import { uploadFolder } from '../../src/clients/folder/upload-folder.js';
import { Http } from '../../src/clients/sdk/http.js';
import { fetchTransport } from '../../src/clients/sdk/transport.js';
import { uploadFiles } from '../../src/clients/sdk/upload.js';
import { readConfig } from '../../src/config/config.js';
import { folder, writeFiles } from '../support/folders.js';
import { spawnServer } from '../support/server-process.js';
import { filesUnder } from '../support/sources.js';

const dataDir = mkdtempSync(join(tmpdir(), 'shiponce-test-'));
let server: Awaited<ReturnType<typeof spawnServer>>;
beforeAll(async () => {
  server = await spawnServer({ SHIPONCE_DATA_DIR: dataDir });
});
afterAll(async () => {
  await server?.stop();
  rmSync(dataDir, { recursive: true, force: true });
});

/** A user with a cache folder, whose requests are recorded. */
function user({ token = server.token, cache = folder(), before = () => {} } = {}) {
  const requests = [];
  function transport(request) {
    requests.push(request);
    before(request);
    return fetchTransport(request);
  }
  const http = new Http({ url: server.url, token, transport });
  return {
    http,
    cache,
    requests,
    upload: (directory) => uploadFolder(http, directory, { env: { XDG_CACHE_HOME: cache } }),
  };
}

it('sends a thousand files in one batch, and then only the edited one', async () => {
  const site = folder(Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`p${n % 9}/${n}.html`, `page ${n}`])));
  const { upload, requests } = user();
  expect(await upload(site)).toMatchObject({ files: 1000, sentFiles: 1000 });
  expect(requests.splice(0)).toHaveLength(3);

  writeFiles(site, { 'p0/0.html': 'edited' });
  const edited = await upload(site);
  expect(edited).toMatchObject({ sentFiles: 1, sentBytes: 6 });
  expect(requests.map(({ body }) => body).join('').length).toBeLessThan(1000);
  expect(await user().upload(site)).toMatchObject({ digest: edited.digest, sentFiles: 0 });
});

it('reaches by changes the digest that a fresh upload has', async () => {
  const site = folder({ a: 'one', 'b/c': 'two', 'cafe\u0301': 'three', run: 'four' });
  const { upload } = user();
  const digests = new Set();
  for (const change of [
    () => utimesSync(join(site, 'a'), 1, 1),
    () => [writeFiles(site, { a: 'ONE' }), utimesSync(join(site, 'a'), 1, 1)],
    () => chmodSync(join(site, 'run'), 0o755),
    () => rmSync(join(site, 'cafe\u0301')),
    () => symlinkSync(join(site, 'b'), join(site, 'link')),
    () => [rmSync(join(site, 'b'), { recursive: true }), writeFiles(site, { b: 'now a file' })],
    () => rmSync(join(site, 'link')),
  ]) {
    change();
    const { digest } = await upload(site);
    expect(digest).toBe((await user().upload(site)).digest);
    digests.add(digest);
  }
  expect(digests.size).toBe(7);
});

it('trusts a remembered hash only until the file is written, whatever its size and time say', async () => {
  const site = folder({ a: 'one' });
  utimesSync(join(site, 'a'), 1, 1);
  const look = async (before) => (await scan(site, ['a'], new Map(before && [['a', before]]))).files[0];
  await expect.poll(async () => (await look())[5]).not.toBe(0);
  const seen = await look();
  expect(await look(seen)).toBe(seen);
  writeFiles(site, { a: 'two' });
  utimesSync(join(site, 'a'), 1, 1);
  expect((await look(seen))[1]).not.toBe(seen[1]);
});

it('starts afresh when its record is damaged or belongs to another account', async () => {
  const site = folder({ 'index.html': 'mine' });
  const { upload, cache } = user();
  const { digest } = await upload(site);
  const { token } = (await server.api('POST', '/v1/accounts', { name: 'Other', email: 'other@example.com' })).body;
  expect(await user({ token, cache }).upload(site)).toMatchObject({ digest, sentFiles: 1 });
  writeFileSync(filesUnder(cache)[0], 'damaged');
  expect(await upload(site)).toMatchObject({ digest, sentFiles: 0 });
});

it('refuses a file that changes on its way, a link that leaves and a folder that is not there', async () => {
  const site = folder({ a: 'before' });
  await expect(user({ before: () => writeFiles(site, { a: 'after!' }) }).upload(site)).rejects.toMatchObject({
    code: 'hash_mismatch',
  });
  symlinkSync(join(folder({ secret: '' }), 'secret'), join(site, 'away'));
  await expect(user().upload(site)).rejects.toThrow(/"away".*outside/);
  await expect(user().upload(join(site, 'none'))).rejects.toThrow('Name the folder');
});

it('gives a large file the digest that a browser gives it', async () => {
  const content = randomBytes(9_000_000);
  const { upload, http } = user();
  const { digest } = await upload(folder({ video: content, text: 'é' }));
  const files = [
    { path: 'video', content: new Blob([content]) },
    { path: 'text', content: 'é' },
  ];
  expect(await uploadFiles(http, files)).toEqual({ digest, sentFiles: 0, sentBytes: 0 });

  const progress = [];
  await uploadFiles(http, [{ path: 'new', content: 'fresh' }], { onProgress: (step) => progress.push(step) });
  expect(progress).toEqual([
    { sentBytes: 0, totalBytes: 5 },
    { sentBytes: 5, totalBytes: 5 },
  ]);
});

it("leaves out a server's data folder and backups, under any name, and refuses the data folder itself", async () => {
  const site = folder({ 'index.html': 'home', 'own.gz': gzipSync('not a backup'), '.shiponceignore': '!*' });
  cpSync(dataDir, join(site, 'data'), { recursive: true, filter: (path) => !path.endsWith('blobs') });
  const { signal } = new AbortController();
  await backUp(readConfig(server.env), join(site, 'saved'), { signal });
  writeFiles(site, { large: Buffer.concat([readFileSync(join(site, 'saved')), Buffer.alloc(SMALL_FILE_BYTES)]) });

  const { files, notes } = await user().upload(site);
  expect(files).toBe(3);
  expect(notes.toSorted()).toEqual(
    ['data/', 'large', 'saved'].map((path) => expect.stringContaining(`${path} was left out`)),
  );
  await expect(user().upload(dataDir)).rejects.toThrow(/data folder/);
});
