import { expect, test } from 'vitest';
import { publishPreview } from '../../src/claim/publish.js';
import { deleteProject } from '../../src/claim/take-offline.js';
import { patchEnv } from '../../src/projects/env.js';
import { rig, shop } from '../claim/rig.js';
import { onEachDatabase } from '../support/databases.js';

onEachDatabase('a deleted project', (dialect) => {
  test('answers retries as it first did, and is not brought back or deleted again by them', async () => {
    const { publishing, goLive, press, take, complete, row, addAccount } = await rig(dialect);
    const published = await goLive('v1', { idempotencyKey: 'publish' });
    const remove = () => deleteProject(publishing, { ...shop, idempotencyKey: 'delete' });
    const { deployment } = await remove();
    await complete(await take());

    const deleted = { outcome: 'accepted', deployment: { id: deployment.id, project: 'shop', status: 'succeeded' } };
    expect(await remove()).toMatchObject(deleted);
    expect((await press('v1', { idempotencyKey: 'publish' })).deployment).toMatchObject({
      id: published.id,
      live: false,
    });
    expect(await row()).toBeUndefined();
    await expect(deleteProject(publishing, { ...shop, idempotencyKey: 'new' })).rejects.toMatchObject({
      code: 'not_found',
    });

    const again = await goLive('v2');
    expect(await remove()).toMatchObject(deleted);
    await press('v1', { idempotencyKey: 'publish' });
    expect(await row()).toMatchObject({ live_id: again.id, claim_id: null });

    await addAccount('other');
    for (const elsewhere of [{ accountId: 'other' }, { project: 'blog' }])
      expect((await press('v1', { ...elsewhere, idempotencyKey: 'publish' })).deployment.status).toBe('queued');
  });

  test('is not made again by a token that it had, even once its tombstone has gone', async () => {
    const { publishing, database, goLive, press, take, complete } = await rig(dialect);
    const addToken = (id, project) =>
      database.db
        .insertInto('tokens')
        .values({ id, hash: id, name: id, project, account_id: 'admin', created_at: 0 })
        .execute();
    await addToken('old', 'shop');
    await addToken('unrelated', 'shop2');
    await goLive('v1', { tokenId: 'old' });
    await deleteProject(publishing, shop);
    await complete(await take());
    await database.db.deleteFrom('projects').execute();

    const old = { ...shop, tokenId: 'old' };
    for (const attempt of [
      () => press('v1', old),
      () => publishPreview(publishing, { ...old, source: 'v1', trust: 'tenant', label: 'a', expiresInSeconds: 60 }),
      () => patchEnv(publishing, old, { A: '1' }),
      () => patchEnv(publishing, { ...old, project: 'shop~a' }, { A: '1' }),
      () => patchEnv(publishing, { ...old, project: 'shop~Not a label' }, { A: '1' }),
    ])
      await expect(attempt()).rejects.toMatchObject({ code: 'forbidden' });
    expect(await database.db.selectFrom('projects').select('name').execute()).toEqual([]);

    await addToken('new', 'shop');
    await goLive('v1', { tokenId: 'new' });
    await goLive('v1', { tokenId: 'unrelated', project: 'shop2' });
    expect((await press('v2', old)).outcome).toBe('accepted');
  });
});
