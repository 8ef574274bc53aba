import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { contentOf } from '../../src/sources/content.js';
import { withCollectionPaused } from '../../src/sources/ledger/removal.js';
import { onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { ACCOUNT, testSources } from '../support/sources.js';

const using =
  (...digests) =>
  async () =>
    new Set(digests);
const age = ({ db }, ms) =>
  db
    .updateTable('source_manifests')
    .set((eb) => ({ touched_at: eb('touched_at', '-', ms) }))
    .execute();
const PAST_GRACE = 3_700_000;

/** Holds the first call of one of the store's methods, before or after it does its work. */
function barrier(method, when) {
  let [arrive, release, armed] = [];
  const reached = new Promise((resolve) => (arrive = resolve));
  const released = new Promise((resolve) => (release = resolve));
  async function hold() {
    if (!armed) return;
    armed = false;
    arrive();
    await released;
  }
  const wrap = (blobs) => ({
    ...blobs,
    async [method](argument) {
      if (when === 'before') await hold();
      await blobs[method](argument);
      if (when === 'after') await hold();
    },
  });
  return { wrap, reached, release, arm: () => (armed = true) };
}

async function recordDeployment({ db, now }, source, { running = false, createdAt = now } = {}) {
  const id = randomBytes(8).toString('hex');
  await db.insertInto('projects').values({ id, account_id: ACCOUNT, name: id, created_at: now }).execute();
  const fixed = { number: 1, kind: 'publish', inputs: id, trust: 'admin-token' };
  const state = running ? { status: 'building' } : { status: 'succeeded', finished_at: now };
  await db
    .insertInto('deployments')
    .values({ id, project_id: id, source, created_at: createdAt, ...fixed, ...state })
    .execute();
  if (running) await db.updateTable('projects').set({ claim_id: id }).where('id', '=', id).execute();
}

onEachDatabase('stored sources', (dialect) => {
  it('go once unused, while shared files, used and recent sources stay', async () => {
    const { sources, database, contents, keys } = await testSources({ dialect });
    const old = await sources.addFiles(ACCOUNT, { shared: 'shared', own: 'old' });
    const live = await sources.addFiles(ACCOUNT, { shared: 'shared', own: 'live' });
    await age(database, PAST_GRACE);
    const recent = await sources.addFiles(ACCOUNT, { own: 'recent' });
    await sources.collect(ACCOUNT, using(live));

    await expect(sources.keep(ACCOUNT, old)).rejects.toMatchObject({ code: 'source_not_found' });
    expect(await contents(live)).toEqual({ shared: 'shared', own: 'live' });
    expect(await contents(recent)).toEqual({ own: 'recent' });
    expect(await keys()).toHaveLength(5);

    await age(database, PAST_GRACE);
    await sources.collect(ACCOUNT, using());
    expect([await keys(), await sources.storedBytes(ACCOUNT)]).toEqual([[], 0]);
  });

  it('go within seconds once deployed, unless uploaded again for a publish still to come', async () => {
    const { sources, database } = await testSources({ dialect });
    const deployed = await sources.addFiles(ACCOUNT, { a: 'deployed' });
    await recordDeployment(database, deployed);
    const again = await sources.addFiles(ACCOUNT, { a: 'again' });
    await recordDeployment(database, again, { createdAt: 1 });
    await age(database, 10_000);
    await sources.collect(ACCOUNT, using());
    await expect(sources.keep(ACCOUNT, deployed)).rejects.toThrow('no source');
    await sources.keep(ACCOUNT, again);
  });

  it("keep a build's output until that build has ended", async () => {
    const { sources, database, keys } = await testSources({ dialect });
    await recordDeployment(database, null, { running: true, createdAt: 1 });
    await sources.addDirectory(ACCOUNT, folder({ 'index.html': 'built' }));
    await age(database, 10_000);
    await sources.collect(ACCOUNT, using());
    expect(await keys()).toHaveLength(2);
    await database.db.updateTable('projects').set({ claim_id: null }).execute();
    await sources.collect(ACCOUNT, using());
    expect(await keys()).toEqual([]);
  });

  it('stay when a publish names them after the collector has looked', async () => {
    const { sources, database, contents } = await testSources({ dialect });
    const digest = await sources.addFiles(ACCOUNT, { a: 'wanted' });
    await age(database, PAST_GRACE);
    await sources.collect(ACCOUNT, async () => sources.keep(ACCOUNT, digest).then(() => new Set()));
    expect(await contents(digest)).toEqual({ a: 'wanted' });
  });

  it('survive being uploaded while a collector removes the same bytes', async () => {
    const { wrap, arm, reached, release } = barrier('remove', 'before');
    const { sources, database, contents, keys } = await testSources({ dialect, wrap });
    const files = { a: 'again' };
    await sources.addFiles(ACCOUNT, files);
    await age(database, PAST_GRACE);
    arm();
    const collecting = sources.collect(ACCOUNT, using());
    await reached;
    const turn = async () => (await database.db.selectFrom('source_accounts').select('turn').execute())[0].turn;
    const before = await turn();
    const adding = sources.addFiles(ACCOUNT, files);
    await expect.poll(turn).toBeGreaterThan(before + 2);
    release();
    await collecting;
    expect(await contents(await adding)).toEqual(files);
    expect(await keys()).toHaveLength(2);
  });

  it('are written again by an uploader that was paused while a collector took its blobs', async () => {
    const { wrap, arm, reached, release } = barrier('write', 'after');
    const { sources, database, contents, keys } = await testSources({ dialect, wrap });
    arm();
    const adding = sources.addFiles(ACCOUNT, { a: 'slow' });
    await reached;
    await database.db.updateTable('source_blobs').set({ expires_at: 1 }).execute();
    await sources.collect(ACCOUNT, using());
    expect(await keys()).toEqual([]);
    release();
    expect(await contents(await adding)).toEqual({ a: 'slow' });
  });

  it('stay in the store while collection is paused for a backup', async () => {
    const { sources, database, keys } = await testSources({ dialect });
    await sources.addFiles(ACCOUNT, { a: 'a' });
    await age(database, PAST_GRACE);
    await withCollectionPaused(database, () => sources.collect(ACCOUNT, using()));
    expect(await keys()).toHaveLength(2);
    await sources.collect(ACCOUNT, using());
    expect(await keys()).toEqual([]);
  });

  it('never pass the storage limit, however many arrive at once', async () => {
    const { sources } = await testSources({ dialect, limit: 35_000 });
    const uploads = [...'abcdefgh'].map((letter) => sources.addFiles(ACCOUNT, { a: letter.repeat(10_000) }));
    const outcomes = (await Promise.allSettled(uploads)).map(({ reason }) => reason?.code ?? 'stored');
    expect(outcomes.sort()).toEqual([...Array(5).fill('storage_limit_reached'), ...Array(3).fill('stored')]);
    expect(await sources.storedBytes(ACCOUNT)).toBeLessThanOrEqual(35_000);
  });

  it('tell another account nothing, and are not made by uploading a manifest as a file', async () => {
    const { sources } = await testSources({ dialect });
    const digest = await sources.addFiles(ACCOUNT, { a: 'private' });
    const { hash, size } = contentOf(Buffer.from('private'));
    expect(await sources.addManifest('other', { files: [{ path: 'a', hash, size }] })).toEqual({
      digest: null,
      missing: [hash],
    });
    await expect(sources.manifest('other', digest)).rejects.toThrow('no source');
    await expect(sources.keep('other', digest)).rejects.toThrow('no source');

    const text = '{"version":1,"files":[["../out",{"link":"/"}]]}';
    const forged = contentOf(Buffer.from(text)).hash;
    await sources.addBlobs(ACCOUNT, { body: Readable.from([Buffer.from(`${forged} ${text.length}\n${text}`)]) });
    await expect(sources.keep(ACCOUNT, forged)).rejects.toThrow('no source');
    const base = { digest: forged, removed: [], count: 1 };
    await expect(sources.addManifest(ACCOUNT, { files: [], base })).rejects.toThrow('no source');
  });
});

it('after a full disk, gives the room back and takes the same upload later', async () => {
  let full = true;
  const noSpace = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  const wrap = (blobs) => ({ ...blobs, write: (batch) => (full ? Promise.reject(noSpace) : blobs.write(batch)) });
  const { sources, contents } = await testSources({ wrap });
  await expect(sources.addFiles(ACCOUNT, { a: 'a' })).rejects.toBe(noSpace);
  await sources.collect(ACCOUNT, using());
  expect(await sources.storedBytes(ACCOUNT)).toBe(0);
  full = false;
  expect(await contents(await sources.addFiles(ACCOUNT, { a: 'a' }))).toEqual({ a: 'a' });
});
