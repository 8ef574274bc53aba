import { expect, test } from 'vitest';
import { newAccount, outcome, page } from '../support/accounts.js';
import { tarOf } from '../support/archives.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';

const large = (letter) => page(letter.repeat(600_000));

async function setUp(dialect) {
  const server = await testServer({ dialect });
  await server.deploy('shop', page('taken'));
  const bob = await newAccount(server, 'bob', { storageBytes: 1_000_000 });
  const stored = async () => (await bob.api('GET', '/v1/whoami')).body.usage.storageBytes;
  return { server, bob, stored };
}

onEachDatabase('the files of a refused publish', (dialect) => {
  test('are not charged, and stay only if a publish of them was accepted', async () => {
    const { bob, stored } = await setUp(dialect);
    const refused = (files) => bob.publish('site', files, { slug: 'shop' });
    const answers = await Promise.all(Array.from({ length: 8 }, () => refused(large('a'))));
    expect(new Set(answers.map(outcome))).toEqual(new Set(['409 slug_taken']));
    expect(await stored()).toBe(0);

    const [, accepted] = await Promise.all([refused(large('b')), bob.deploy('shop', large('b')), refused(large('b'))]);
    expect(accepted).toMatchObject({ status: 'succeeded', slug: expect.stringMatching(/^shop-/) });
    await refused(large('b'));
    expect(await stored()).toBeGreaterThan(600_000);
    expect((await bob.publish('more', large('c'))).body.detail).toMatch(/may store 1 MB, .* about 1\.21 MB/);
  });

  test('stay for another try if they were uploaded, until the account needs the room', async () => {
    const { server, bob } = await setUp(dialect);
    async function upload(letter) {
      const body = tarOf([{ path: 'index.html', body: letter.repeat(600_000) }]);
      return (await fetch(`${server.url}/v1/sources`, { method: 'POST', headers: bob.headers, body })).json();
    }
    const publish = async ({ digest }) =>
      outcome(await bob.api('POST', '/v1/projects/site/publish', { source: { digest }, slug: 'shop' }));

    const first = await upload('a');
    expect(await upload('b')).toMatchObject({ code: 'storage_limit_reached' });
    expect([await publish(first), await publish(first)]).toEqual(['409 slug_taken', '409 slug_taken']);
    expect(await upload('b')).toHaveProperty('digest');
    expect(await publish(first)).toMatch('source_not_found');
  });
});
