import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rerelease } from '../../src/claim/rerelease.js';
import { slugSchema } from '../../src/contract/names.js';
import { isSlugAvailable, RESERVED_SLUGS, slugFromName, withRandomSuffix } from '../../src/projects/slugs.js';
import { onEachDatabase } from '../support/databases.js';
import { rig, shop } from './rig.js';

const reserved = new Set(RESERVED_SLUGS);

test.each([
  ['My Café App', 'my-cafe-app'],
  ['my_app.v2', 'my-app-v2'],
  ['api', 'api-app'],
])('the project %s gets the slug %s', (name, slug) => expect(slugFromName(name, reserved)).toBe(slug));

test('any name gives a valid slug, and so does its suggestion', () => {
  const names = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 100, size: 'max' }),
    fc.stringMatching(/^[a-z -]{55,100}$/),
  );
  fc.assert(
    fc.property(names, (name) => {
      const slug = slugSchema.parse(slugFromName(name, reserved));
      slugSchema.parse(withRandomSuffix(slug));
    }),
    { seed: 2, numRuns: 300 },
  );
});

onEachDatabase('slugs', (dialect) => {
  test('of two projects that want one slug at once, one gets it and the other leaves no trace', async () => {
    const { press, database } = await rig(dialect);
    const results = await Promise.allSettled(['a', 'b'].map((project) => press('v1', { project, slug: 'wanted' })));
    const refusals = results.filter((result) => result.status === 'rejected').map((result) => result.reason);
    expect(refusals).toMatchObject([{ code: 'slug_taken', extra: { suggestion: expect.stringMatching(/^wanted-/) } }]);
    expect(await database.db.selectFrom('projects').select('slug').execute()).toEqual([{ slug: 'wanted' }]);
  });

  test('projects of one name that ask for no slug each get a free one, and keep it', async () => {
    const { press, addAccount } = await rig(dialect);
    const accounts = ['a', 'b', 'c'];
    for (const id of accounts) await addAccount(id);
    const slugs = (source) =>
      Promise.all(
        accounts.map(async (accountId) => (await press(source, { accountId, ifBusy: 'queue' })).deployment.slug),
      );
    const first = await slugs('v1');
    expect(first.toSorted().join(' ')).toMatch(/^shop shop-\w{6} shop-\w{6}$/);
    expect(await slugs('v2')).toEqual(first);
  });

  test('reserved names are refused', async () => {
    const { press } = await rig(dialect);
    await expect(press('v1', { slug: 'www' })).rejects.toMatchObject({ code: 'slug_reserved' });
  });

  test('a failed rename keeps the old URL and frees the new one', async () => {
    const { press, goLive, take, row } = await rig(dialect);
    await goLive('v1');
    await press('v2', { slug: 'new-name' });
    for (const slug of ['shop', 'new-name'])
      await expect(press('v1', { project: 'rival', slug })).rejects.toMatchObject({ code: 'slug_taken' });
    await (await take()).finish({ code: 'build_failed', message: 'No.' });
    expect((await row()).slug).toBe('shop');
    expect((await press('v1', { project: 'rival', slug: 'new-name' })).outcome).toBe('accepted');
  });

  test('a follow-up with no slug does not undo the rename before it', async () => {
    const { press, goLive } = await rig(dialect);
    await goLive('v1');
    await press('v2', { slug: 'new-name' });
    expect((await press('v3', { ifBusy: 'queue' })).deployment.slug).toBe('new-name');
  });

  test('a slug that was served is held back from other accounts for a while', async () => {
    const { publishing, database, goLive, take, complete, press, addAccount } = await rig(dialect);
    await addAccount('other');
    await goLive('v1');
    await rerelease(publishing, { ...shop, slug: 'moved' });
    await complete(await take());
    const theirs = { accountId: 'other', project: 'shop' };
    await expect(press('v1', { ...theirs, slug: 'shop' })).rejects.toMatchObject({ code: 'slug_taken' });
    expect(await isSlugAvailable(publishing, theirs, 'shop')).toBe(false);
    expect(await isSlugAvailable(publishing, { ...shop, project: 'another' }, 'shop')).toBe(true);
    expect(await isSlugAvailable(publishing, shop, 'moved')).toBe(true);

    await database.db
      .updateTable('slugs')
      .set({ freed_at: database.fromNow(-61_000) })
      .execute();
    expect((await press('v1', theirs)).deployment.slug).toBe('shop');
  });
});
