import { expect, test } from 'vitest';
import { dueHosts } from '../../src/certificates/due.js';
import { challengeAnswer, endOrder, holdOrder, offerChallenge, takeOrder } from '../../src/certificates/orders.js';
import { chargeShare } from '../../src/certificates/share.js';
import { publishPreview } from '../../src/claim/publish.js';
import { appUrl } from '../../src/config/public-url.js';
import { insertAccount } from '../../src/identity/records.js';
import { rig, shop } from '../claim/rig.js';
import { onEachDatabase, testDatabase } from '../support/databases.js';

const HOST = 'shop.example';
const HOUR = 3_600_000;

onEachDatabase('certificate orders', (dialect) => {
  test('one of many takers gets it, and one whose lease ran out changes nothing', async () => {
    const database = await testDatabase(dialect);
    const race = async () =>
      (await Promise.all(Array.from({ length: 10 }, () => takeOrder(database, HOST, HOUR)))).filter(Boolean);
    const first = await race();
    expect(first).toHaveLength(1);

    await holdOrder(database, first[0], 0);
    const second = await race();
    expect(second).toHaveLength(1);
    await offerChallenge(database, second[0], 'token', 'answer');

    await offerChallenge(database, first[0], 'stale', 'stale');
    await endOrder(database, first[0], { error: 'late', failures: 1 }, 0);
    expect(await race()).toEqual([]);
    expect(await challengeAnswer(database, HOST, 'token')).toBe('answer');
    expect(await challengeAnswer(database, HOST, 'stale')).toBeUndefined();
    expect(await challengeAnswer(database, 'other.example', 'token')).toBeUndefined();
  });

  test("simultaneous orders for domains stay within their account's share, which comes back in time", async () => {
    const database = await testDatabase(dialect);
    const { id } = await insertAccount(database, { name: 'busy' });
    async function granted(accountId) {
      const due = { host: HOST, accountId, kind: 'domain', expiresAt: null };
      const charge = (_, failures) => chargeShare({ database, config: { acmeAccountOrders: 3 } }, due, failures);
      return (await Promise.all(Array.from({ length: 8 }, charge))).filter((refusal) => !refusal).length;
    }
    expect([await granted(id), await granted(id), await granted('admin')]).toEqual([3, 0, 8]);
    await database.db.updateTable('certificate_charges').set({ expires_at: database.now }).execute();
    expect(await granted(id)).toBe(3);
  });
});

onEachDatabase('a preview', (dialect) => {
  test('is in no order, and without a wildcard has an HTTP URL and says why', async () => {
    const config = { domain: 'apps.test', gatewayPort: 80, httpsPort: 443 };
    const urlOf = (slug, isPreview) => appUrl(config, slug, isPreview);
    const { publishing, database, goLive, take, complete, read } = await rig(dialect, { urlOf });
    expect(await goLive('v1')).toMatchObject({ url: 'https://shop.apps.test', warnings: [] });
    const draft = { ...shop, source: 'v2', trust: 'tenant', label: 'a', expiresInSeconds: 60 };
    const { id, slug } = (await publishPreview(publishing, draft)).deployment;
    await complete(await take());

    expect((await dueHosts(database, config, 10)).map(({ host }) => host)).toEqual(['shop.apps.test']);
    expect(await read(id)).toMatchObject({
      url: `http://${slug}.apps.test`,
      warnings: [{ code: 'preview_without_https' }],
    });
    config.tlsCert = 'wildcard.pem';
    expect(await read(id)).toMatchObject({ url: `https://${slug}.apps.test`, warnings: [] });
  });
});
