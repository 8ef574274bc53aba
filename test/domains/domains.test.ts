import { describe, expect, test } from 'vitest';
import { newAccount, outcome, page } from '../support/accounts.js';
import { onEachDatabase } from '../support/databases.js';
import { hasPebble, testDns } from '../support/pebble.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const DOMAINS = '/v1/projects/site/domains';

async function setUp(settings) {
  const dns = await testDns();
  const server = await testServer({ SHIPONCE_DNS_SERVERS: dns.address, ...settings });
  const [ada, bob] = await Promise.all(
    ['ada', 'bob'].map(async (name) => {
      const account = await newAccount(server, name);
      await account.deploy('site', page(name), { slug: name });
      return {
        ...account,
        add: (name) => account.api('POST', DOMAINS, { name }),
        verify: (name) => account.api('POST', `${DOMAINS}/${encodeURIComponent(name)}/verify`),
        list: async () => (await account.api('GET', DOMAINS)).body.domains,
      };
    }),
  );
  return { dns, server, ada, bob };
}

describe.skipIf(!hasPebble)('custom domains', () => {
  test('a domain is served from its proof until its removal, in whichever spelling it is named', async () => {
    const { dns, ada } = await setUp();
    const { domain } = (await ada.add('Bücher.Example.')).body;
    expect(domain).toMatchObject({ name: 'xn--bcher-kva.example', verified: false });
    expect((await ada.add('xn--bcher-kva.example')).body.domain).toEqual(domain);

    const unproven = await ada.verify('bücher.example');
    expect(outcome(unproven)).toBe('409 domain_unproven');
    expect(unproven.body.detail).toContain(`${domain.proof.name} with the value ${domain.proof.value}`);
    await dns.breakName(domain.proof.name);
    expect((await ada.verify('bücher.example')).body.detail).toContain('name servers');
    await dns.mendName(domain.proof.name);
    expect((await visit(domain.url)).status).toBe(404);

    await dns.add(domain.proof);
    expect((await ada.verify('BÜCHER.example')).body.domain.verified).toBe(true);
    expect((await visit(domain.url)).text).toBe('ada');
    await ada.deploy('site', page('new'), { slug: 'renamed' });
    expect((await visit(domain.url)).text).toBe('new');

    expect((await ada.api('DELETE', `${DOMAINS}/${encodeURIComponent('bücher.example')}`)).status).toBe(204);
    expect((await visit(domain.url)).status).toBe(404);
    expect(outcome(await ada.verify(domain.name))).toBe('404 not_found');

    expect(outcome(await ada.add('bob.localhost'))).toBe('422 invalid_domain');
    const long = `${'abcdefghi.'.repeat(23)}example`;
    await ada.add(long);
    expect(outcome(await ada.verify(long))).toBe('409 domain_unproven');
  });

  onEachDatabase('between accounts', (dialect) => {
    test('a claim blocks nobody and reveals nothing, DNS decides, and the count is limited', async () => {
      const { dns, ada, bob } = await setUp({ dialect, SHIPONCE_DOMAINS_PER_PROJECT: '3' });
      const bobs = (await bob.add('shop.example')).body.domain;
      const adas = (await ada.add('shop.example')).body.domain;
      await dns.add(adas.proof);
      const before = (await bob.verify('shop.example')).body;
      expect(before.code).toBe('domain_unproven');
      expect(outcome(await ada.verify('shop.example'))).toBe('200');
      expect((await bob.verify('shop.example')).body).toEqual(before);
      expect(await bob.list()).toEqual([bobs]);

      await dns.add(bobs.proof);
      expect(outcome(await bob.verify('shop.example'))).toBe('409 domain_taken');
      expect((await visit(adas.url)).text).toBe('ada');

      await dns.clear(adas.proof.name);
      await dns.add(bobs.proof);
      expect(outcome(await bob.verify('shop.example'))).toBe('200');
      expect((await visit(adas.url)).text).toBe('bob');
      expect(await ada.list()).toEqual([adas]);

      for (const account of [ada, bob]) await dns.add((await account.add('race.example')).body.domain.proof);
      const race = await Promise.all([ada.verify('race.example'), bob.verify('race.example')]);
      expect(race.map(outcome).sort()).toEqual(['200', '409 domain_taken']);

      const more = await Promise.all(['a', 'b', 'c'].map((label) => ada.add(`${label}.example`)));
      expect(more.map(outcome).sort()).toEqual(['201', '403 limit_reached', '403 limit_reached']);
      expect(await ada.list()).toHaveLength(3);
    });
  });
});
