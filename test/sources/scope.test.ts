import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { createClient, uploadArchive, uploadFiles } from '../../src/clients/sdk/index.js';
import { sha256 } from '../../src/files/hash-file.js';
import { encodeManifest } from '../../src/sources/manifest.js';
import { newAccount, newToken, outcome, page } from '../support/accounts.js';
import { entriesOf, zipOf } from '../support/archives.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { ACCOUNT, testSources } from '../support/sources.js';

const SECRET = 'private page';
const entry = { path: 'index.html', hash: sha256(SECRET), size: SECRET.length };
const batchOf = (bytes) => ({ body: Readable.from([Buffer.from(`${sha256(bytes)} ${bytes.length}\n${bytes}`)]) });

onEachDatabase("a project's token", (dialect) => {
  test("is told of a sibling's file or source only once it has sent the same bytes", async () => {
    const { sources } = await testSources({ dialect });
    const digest = await sources.addFiles(ACCOUNT, page(SECRET));
    const describe = (body, scope = 'blog') => sources.addManifest(ACCOUNT, body, scope);
    const unknown = { digest: null, missing: [entry.hash] };
    const notFound = { code: 'source_not_found' };

    expect(await describe({ files: [entry] })).toEqual(unknown);
    expect(await describe({ files: [{ ...entry, size: 1 }] })).toEqual(unknown);
    await sources.addBlobs(ACCOUNT, batchOf(encodeManifest(await sources.manifest(ACCOUNT, digest))), 'blog');
    await expect(describe({ files: [], base: { digest, removed: [], count: 1 } })).rejects.toMatchObject(notFound);
    await expect(sources.keep(ACCOUNT, digest, 'blog')).rejects.toMatchObject(notFound);

    await sources.addBlobs(ACCOUNT, batchOf(SECRET), 'blog');
    expect(await describe({ files: [entry] })).toEqual({ digest, missing: [] });
    expect(await describe({ files: [], base: { digest, removed: [], count: 1 } })).toEqual({ digest, missing: [] });
    expect(await describe({ files: [entry] }, 'third')).toEqual(unknown);
  });

  test('leaves no receipt behind once its files are collected', async () => {
    const { sources, database, keys } = await testSources({ dialect, SHIPONCE_SOURCE_GRACE_SECONDS: '0.001' });
    const receipts = () => database.db.selectFrom('source_receipts').selectAll().execute();
    await sources.addBlobs(ACCOUNT, batchOf(SECRET), 'blog');
    expect(await receipts()).toHaveLength(1);
    await expect.poll(() => sources.collect(ACCOUNT, async () => new Set()).then(keys)).toEqual([]);
    expect(await receipts()).toEqual([]);
  });
});

test("a project's token publishes what it uploaded and what its project deployed, and no sibling's source", async () => {
  const server = await testServer();
  const owner = await newAccount(server, 'owner');
  const button = await newToken(server, owner, { project: 'blog' });
  const client = createClient({ url: server.url, token: button.token });
  const ship = async (digest) => (await client.publish('blog', { source: { digest } })).outcome;

  const sibling = await owner.deploy('blogger', page(SECRET));
  for (const route of ['publish', 'previews']) {
    const answer = await button.api('POST', `/v1/projects/blog/${route}`, { source: { digest: sibling.source } });
    expect(outcome(answer)).toBe('404 source_not_found');
  }
  const upload = () => uploadFiles(client.http, [{ path: 'index.html', content: SECRET }]);
  expect(await upload()).toMatchObject({ digest: sibling.source, sentFiles: 1 });
  expect(await upload()).toMatchObject({ sentFiles: 0 });
  expect(await ship(sibling.source)).toBe('succeeded');
  expect(await ship((await uploadArchive(client.http, zipOf(entriesOf(page('zipped'))))).digest)).toBe('succeeded');

  const preview = await owner.api('POST', '/v1/projects/blog/previews', { source: { files: page('next') } });
  expect(await ship(preview.body.deployment.source)).toBe('succeeded');
});
