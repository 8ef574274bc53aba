import { describe, expect, test } from 'vitest';
import { newAccount, page } from '../support/accounts.js';
import { hasChromium } from '../support/browser.js';
import { sharedServer } from '../support/shared-server.js';
import { browserProfiles, button, link, openTab, publishFolder, sees } from './tabs.js';

const MARKUP = '<img src=x onerror=alert(1)>';

describe.skipIf(!hasChromium)('the workspace beside untrusted apps', () => {
  const server = sharedServer();
  const newProfile = browserProfiles();

  test('the token leaves the address and the history, is never a cookie, and signing out reaches every tab', async () => {
    const profile = await newProfile();
    const [tab, other] = [await openTab(profile, server), await openTab(profile, server)];
    expect(await tab.evaluate(() => navigation.entries().map(({ url }) => url))).toEqual([`${server.url}/#/`]);
    expect(await profile.cookies()).toEqual([]);
    await button(tab, 'Sign out').click();
    await other.getByRole('heading', { name: 'Sign in' }).waitFor();
    expect(await other.evaluate(() => localStorage.length)).toBe(0);
  });

  test('a published page cannot act as the user, frame the workspace, keep a handle on it or swap its token', async () => {
    await server.deploy('neighbour', page('neighbour'));
    const stranger = await newAccount(server, 'stranger');
    const profile = await newProfile();
    const tab = await openTab(profile, server, 'projects/neighbour');
    const [app] = await Promise.all([profile.waitForEvent('page'), tab.locator('a.site').first().click()]);
    await sees(app, 'neighbour');
    expect(await app.evaluate(() => [window.opener, document.referrer, localStorage.length])).toEqual([null, '', 0]);

    const outcomes = await app.evaluate(async (api) => {
      const blind = { method: 'POST', mode: 'no-cors', credentials: 'include' };
      const tries = [
        fetch(`${api}/v1/whoami`, { credentials: 'include' }),
        fetch(`${api}/v1/projects/neighbour/unpublish`, blind),
      ];
      return (await Promise.allSettled(tries)).map(({ status, value }) => value?.type ?? status);
    }, server.url);
    expect(outcomes).toEqual(['rejected', 'opaque']);
    expect((await server.api('GET', '/v1/projects/neighbour')).body.project.latest.kind).toBe('publish');

    const refusal = app.waitForEvent('requestfailed', (request) => request.url() === `${server.url}/`);
    await app.evaluate(
      (src) => document.body.append(Object.assign(document.createElement('iframe'), { src })),
      server.url,
    );
    expect((await refusal).failure().errorText).toBe('net::ERR_BLOCKED_BY_RESPONSE');

    const opening = profile.waitForEvent('page');
    await app.evaluate(
      (url) => void Object.assign(window, { opened: window.open(url) }),
      `${server.url}/#token=${stranger.token}`,
    );
    const opened = await opening;
    await sees(opened, 'This link signs you in to stranger');
    expect(await app.evaluate(() => window.opened.closed)).toBe(true);
    await button(opened, 'Keep my token').click();
    await link(opened, 'neighbour').waitFor();
  });

  test('project names, file names, log lines and errors stay text', async () => {
    const tab = await openTab(await newProfile(), server, `projects/${encodeURIComponent(MARKUP)}`);
    await publishFolder(tab, {
      'package.json': JSON.stringify({ scripts: { build: 'node build.cjs' } }),
      'build.cjs': `console.log('log ${MARKUP}'); process.exit(1);`,
      [`.env.${MARKUP}`]: '',
    });
    await tab.getByRole('heading', { name: MARKUP }).waitFor();
    await sees(tab, `.env.${MARKUP} was left out`);
    await tab.getByRole('alert').waitFor();
    await sees(tab.getByRole('log'), `log ${MARKUP}`);
    expect(await tab.locator('main img').count()).toBe(0);
    await expect(tab.evaluate((html) => document.body.insertAdjacentHTML('beforeend', html), MARKUP)).rejects.toThrow(
      'TrustedHTML',
    );
  });

  test('assets are compressed and cached, the page is not, and other paths keep their problem documents', async () => {
    const index = await fetch(server.url);
    expect(index.headers.get('cache-control')).toContain('max-age=0');
    const script = await fetch(new URL((await index.text()).match(/src="([^"]+)"/)[1], server.url), {
      headers: { 'accept-encoding': 'br' },
    });
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'content-encoding': 'br',
      'cache-control': expect.stringContaining('immutable'),
    });
    await script.arrayBuffer();
    for (const path of ['/v1/nothing', '/assets/missing.js'])
      expect((await server.api('GET', path)).body.code).toBe('not_found');
    expect((await server.api('GET', '/assets/..%2F..%2F..%2Fpackage.json')).body.code).toBe('invalid_request');
  });
});
