import { describe, expect, test } from 'vitest';
import { faultyProxy } from '../sdk/faulty-proxy.js';
import { page } from '../support/accounts.js';
import { hasChromium } from '../support/browser.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import {
  browserProfiles,
  button,
  chooseFolder,
  confirm,
  historyOf,
  openTab,
  publishFolder,
  sees,
  watchAlerts,
} from './tabs.js';

describe.skipIf(!hasChromium)('following a build in the workspace', () => {
  const server = sharedServer();
  const newProfile = browserProfiles();
  const open = async (project, at = server) => openTab(await newProfile(), at, `projects/${project}`);
  const liveText = async (project) => (await visit((await historyOf(server, project))[0].url)).text;

  test('a double click, a further click and a reload all follow one build', async () => {
    const site = gatedSite('once');
    const tab = await open('clicks');
    const alerts = await watchAlerts(tab);
    await chooseFolder(tab, site.files);
    await button(tab, 'Publish').dblclick();
    await sees(tab, 'at the gate');
    await Promise.all([tab.waitForResponse('**/publish'), button(tab, 'Publish').click()]);
    await sees(tab, 'Following the publish that is already running.');
    expect(await alerts()).toEqual([]);

    await tab.reload();
    await sees(tab, 'at the gate');
    site.open();
    await sees(tab, 'Published.');
    expect(await historyOf(server, 'clicks')).toMatchObject([{ live: true, startedBy: { via: 'workspace' } }]);
  });

  test('a lost answer and a dropped stream cost no error, no second build and no log line', async () => {
    const faults = { publish: 'lose-answer', events: 'cut' };
    const once = ({ url }) => {
      const kind = faults[url.split('/').at(-1)];
      delete faults[url.split('/').at(-1)];
      return kind;
    };
    const proxy = await faultyProxy(server.url, once, 'at the gate');
    const site = gatedSite('resumed');
    const tab = await open('dropped', { url: proxy.url, token: server.token });
    const alerts = await watchAlerts(tab);
    await publishFolder(tab, site.files);
    await sees(tab, 'at the gate');
    site.open();
    await sees(tab, 'Published.');
    expect((await tab.getByRole('log').innerText()).match(/\w+ the gate/g)).toEqual(['at the gate', 'past the gate']);
    expect([faults, await alerts()]).toEqual([{}, []]);
    expect(await historyOf(server, 'dropped')).toHaveLength(1);
  });

  test('a server that is killed in mid-build is waited for, and its second try followed', async () => {
    const first = await testServer();
    const site = gatedSite('after the crash');
    const tab = await open('crash', first);
    const alerts = await watchAlerts(tab);
    await publishFolder(tab, site.files);
    await sees(tab, 'at the gate');
    await first.stop('SIGKILL');
    await sees(tab, 'Reconnecting…');
    site.open();
    await testServer(first.env);
    await sees(tab.getByRole('region', { name: 'Publish #1' }), 'Published.');
    await tab.getByText('Reconnecting…').waitFor({ state: 'detached' });
    expect(await alerts()).toEqual([]);
  });

  test("it joins another client's build, and says that newer files go next even if that build fails", async () => {
    const site = gatedSite('older', { fails: true });
    const tab = await open('newer');
    await server.publish('newer', site.files);
    await sees(tab, 'at the gate');
    await publishFolder(tab, page('newer'));
    await sees(tab, 'Your newer files go next.');
    const alerts = await watchAlerts(tab);
    site.open();
    await sees(tab.getByRole('region', { name: 'Publish #2' }), 'Published.');
    expect(await liveText('newer')).toBe('newer');
    expect(await alerts()).toEqual([]);
  });

  test('files that were replaced while they waited are not called published', async () => {
    const tab = await open('replaced');
    const { body } = await server.publish('replaced', gatedSite('held').files);
    await publishFolder(tab, page('mine'));
    await sees(tab, 'Your newer files go next.');
    await server.publish('replaced', page('theirs'), { ifBusy: 'queue' });
    await sees(tab, 'Newer files go next, in place of yours.');
    await confirm(tab.getByRole('region', { name: 'Publish #1' }), 'Cancel');
    await sees(tab, 'Newer files were published in place of yours.');
    expect((await server.finished(body.deployment.id)).status).toBe('cancelled');
    expect(await liveText('replaced')).toBe('theirs');
  });

  test('a new try shows no old error, from the click on', async () => {
    await server.deploy('retry', { 'notes.txt': 'no page here' });
    const tab = await open('retry');
    await sees(tab.getByRole('alert'), 'index.html');
    const held = new Promise((resolve) => tab.route('**/v1/sources/blobs', resolve, { times: 1 }));
    await publishFolder(tab, page('mended'));
    const upload = await held;
    await sees(tab, 'Uploading your files');
    expect(await tab.getByRole('alert').count()).toBe(0);
    const alerts = await watchAlerts(tab);
    await upload.continue();
    await sees(tab, 'Published.');
    await button(tab, 'Publish').click();
    await sees(tab, 'This version is already live.');
    expect(await alerts()).toEqual([]);
  });

  test('more tabs than the browser has connections all see the log and the end', async () => {
    const site = gatedSite('crowded');
    await server.publish('crowd', site.files);
    const profile = await newProfile();
    for (let opened = 0; opened < 7; opened++)
      await sees(await openTab(profile, server, 'projects/crowd'), 'at the gate');
    site.open();
    for (const tab of profile.pages()) {
      await sees(tab, 'Published.');
      expect((await tab.getByRole('log').innerText()).match(/\w+ the gate/g)).toEqual(['at the gate', 'past the gate']);
    }
  });

  test('a flood of output is shown by its end, without colour codes, and can be downloaded', async () => {
    const tab = await open('flood');
    await publishFolder(tab, {
      'shiponce.json': JSON.stringify({ build: 'node flood.cjs', output: 'site', install: false }),
      'package.json': '{}',
      'site/index.html': 'quiet',
      'flood.cjs': 'for (let n = 1; n <= 20000; n++) console.log("\\x1b[32mline " + n + "\\x1b[0m")',
    });
    await sees(tab, 'Published.');
    const log = tab.getByRole('log');
    const lines = (await log.locator('pre').innerText()).split('\n');
    expect(lines).toHaveLength(1000);
    expect(lines).toContain('line 20000');
    const belowTheFold = (box) => box.lastChild.getBoundingClientRect().bottom - box.getBoundingClientRect().bottom;
    expect(await log.evaluate(belowTheFold)).toBeLessThanOrEqual(0);
    const [download] = await Promise.all([tab.waitForEvent('download'), button(tab, 'Download log').click()]);
    expect(Buffer.concat(await (await download.createReadStream()).toArray()).toString()).toContain('line 15000');
  });
});
