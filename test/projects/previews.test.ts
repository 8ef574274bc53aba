import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { publishPreview } from '../../src/claim/publish.js';
import { deleteProject } from '../../src/claim/take-offline.js';
import { projectNameSchema } from '../../src/contract/names.js';
import { previews } from '../../src/database/migrations/009-previews.js';
import { patchEnv } from '../../src/projects/env.js';
import { listProjects } from '../../src/projects/project-views.js';
import { rig, shop } from '../claim/rig.js';
import { onEachDatabase } from '../support/databases.js';

const draft = { ...shop, source: 'v1', trust: 'tenant', label: 'pr-1', expiresInSeconds: 600 };
const list = async (publishing, filter = {}) =>
  (await listProjects(publishing, { accountId: 'admin', limit: 50, ...filter })).projects;

test('the longest name with the longest label is a valid name, and no longer project name is', () => {
  const valid = (name) => projectNameSchema.safeParse(name).success;
  expect(valid(`${'n'.repeat(100)}~${'l'.repeat(20)}`)).toBe(true);
  expect(['n'.repeat(101), `${'n'.repeat(101)}~l`].map(valid)).toEqual([false, false]);
});

onEachDatabase('previews', (dialect) => {
  test('simultaneous previews of a project that was never published are listed under it', async () => {
    const { publishing } = await rig(dialect);
    await Promise.all([
      publishPreview(publishing, draft),
      patchEnv(publishing, { ...shop, project: 'shop~b' }, { A: '1' }),
    ]);
    expect(await list(publishing)).toMatchObject([{ name: 'shop', parent: null, label: null, state: 'offline' }]);
    expect(await list(publishing, { previewsOf: 'shop' })).toMatchObject([
      { name: 'shop~b', parent: 'shop', label: 'b', expiresAt: expect.any(String) },
      { name: 'shop~pr-1', parent: 'shop', label: 'pr-1' },
    ]);
  });

  test("deleting a project ends its previews and no other project's", async () => {
    const { publishing, take, complete, row } = await rig(dialect);
    for (const project of ['shop', 'Shop']) {
      await publishPreview(publishing, { ...draft, project });
      await complete(await take());
    }
    await deleteProject(publishing, shop);
    await complete(await take());
    expect((await row('shop~pr-1')).expires_at).toBeLessThan(Date.now() + 60_000);
    expect((await row('Shop~pr-1')).expires_at).toBeGreaterThan(Date.now() + 60_000);
  });

  test('the migration gives each preview a parent, making those that were never published', async () => {
    const { publishing, database, addAccount } = await rig(dialect);
    await addAccount('other');
    const rows = [
      ['admin', 'shop', null],
      ['admin', 'shop~a', 1],
      ['admin', 'Café 100%-2~pr-1', 1],
      ['admin', 'Café 100%-2~pr-2', 1],
      ['admin', 'gone~a/p1', null],
      ['other', 'shop~b', 1],
    ].map(([account_id, name, expires_at], n) => ({ id: `p${n}`, account_id, name, expires_at, created_at: 1 }));
    await database.db.insertInto('projects').values(rows).execute();
    await database.db.updateTable('projects').set({ deleted_at: 1 }).where('name', '=', 'gone~a/p1').execute();
    for (const statement of previews.filter((text) => /^(insert|update)/.test(text)))
      await sql.raw(statement).execute(database.db);

    const names = async (filter) => (await list(publishing, filter)).map(({ name }) => name);
    expect(await names()).toEqual(['Café 100%-2', 'shop']);
    expect(await names({ previewsOf: 'shop' })).toEqual(['shop~a']);
    expect(await names({ previewsOf: 'Café 100%-2' })).toEqual(['Café 100%-2~pr-1', 'Café 100%-2~pr-2']);
    expect(await names({ accountId: 'other', previewsOf: 'shop' })).toEqual(['shop~b']);
  });
});
