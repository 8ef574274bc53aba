import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { describe, expect, test } from 'vitest';
import { newAccount, newToken, page } from '../support/accounts.js';
import { hasChromium } from '../support/browser.js';
import { folder, writeFiles } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { addWarnings } from '../support/warnings.js';
import {
  browserProfiles,
  button,
  choose,
  chooseFolder,
  confirm,
  drop,
  historyOf,
  link,
  openTab,
  row,
  sees,
} from './tabs.js';

const APP = {
  'package.json': JSON.stringify({ scripts: { start: 'node app.cjs' } }),
  'shiponce.json': JSON.stringify({ volume: 'data', install: false }),
  'app.cjs': `console.log('the app is up');
    require('node:http').createServer((_, answer) => answer.end(process.env.GREETING + (process.env.KEY ?? ''))).listen(process.env.PORT);`,
};

describe.skipIf(!hasChromium)('everyday work in the workspace', () => {
  const server = sharedServer();
  const newProfile = browserProfiles();
  const open = async (path, { token } = server) => openTab(await newProfile(), { url: server.url, token }, path);
  const read = async (project) => (await server.api('GET', `/v1/projects/${project}`)).body.project;
  const served = async (project, path) => visit((await read(project)).url, path);

  test("warnings show as text: with the result, in history, and the live version's on every tab", async () => {
    const { id } = await server.deploy('warned', page('one'));
    await addWarnings(server, id);
    const tab = await open('projects/warned');
    for (const path of ['publish', 'settings', `history/${id}`]) {
      await tab.goto(`${server.url}/#/projects/warned/${path}`);
      await sees(tab, path === 'settings' ? 'Warning about the live version.' : 'Warning.');
      await expect
        .poll(() => tab.getByText('<img src=x>').filter({ visible: true }).count(), { message: path })
        .toBe(1);
    }
  });

  test('a newcomer signs in by keyboard and publishes the example, on a phone', async () => {
    const account = await newAccount(server, 'newcomer');
    const tab = await (await newProfile({ viewport: { width: 360, height: 740 } })).newPage();
    await tab.goto(server.url);
    await tab.getByLabel('Token').fill('wrong');
    await tab.keyboard.press('Enter');
    await tab.getByRole('alert').waitFor();
    await tab.getByLabel('Token').fill(` ${account.token} `);
    await tab.keyboard.press('Enter');
    await button(tab, 'Publish the example').press('Enter');
    await sees(tab.getByRole('region', { name: 'Publish #1' }), 'Published.');
    expect((await visit(await tab.locator('a.site').first().getAttribute('href'))).text).toContain(
      'Hello from Shiponce',
    );
    expect(await tab.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  });

  test('a dropped folder goes live under a free link name, without its secrets, and is read again next time', async () => {
    await server.deploy('first', page('first'), { slug: 'wanted' });
    const directory = folder({
      'index.html': 'dropped',
      '.env': 'KEY=1',
      'node_modules/a.js': '',
      '.gitignore': 'notes.txt',
      'notes.txt': '',
    });
    const tab = await open('');
    await confirm(tab, 'New project', { 'Project name': 'My Café' });
    await drop(tab, directory);
    await sees(tab, '.env was left out');
    await tab.getByLabel('Link name').fill('wanted');
    await button(tab, 'Publish').click();
    await tab.getByRole('alert').waitFor();
    await tab.getByRole('button', { name: /^Use wanted-/ }).click();
    await sees(tab, 'is available');
    await button(tab, 'Publish').click();
    await sees(tab, 'Published.');
    expect((await read('My Café')).slug).toMatch(/^wanted-/);
    expect((await served('My Café', '/notes.txt')).status).toBe(404);

    writeFiles(directory, { 'added.txt': 'added' });
    await button(tab, 'Publish').click();
    await sees(tab.getByRole('region', { name: 'Publish #2' }), 'Published.');
    expect((await served('My Café', '/added.txt')).text).toBe('added');
  });

  test('an archive is published, and a folder edited after it was chosen is not sent stale', async () => {
    const [site, archive] = [folder(page('packed')), join(folder(), 'site.tar.gz')];
    await create({ gzip: true, cwd: site, file: archive }, ['index.html']);
    const tab = await open('projects/packed');
    await choose(tab, 'Choose zip', archive);
    await button(tab, 'Publish').click();
    await sees(tab, 'Published.');
    expect((await served('packed')).text).toBe('packed');

    utimesSync(join(site, 'index.html'), 1000, 1000);
    await choose(tab, 'Choose folder', site);
    await sees(tab, '1 file');
    writeFiles(site, page('edited since'));
    await button(tab, 'Publish').click();
    await sees(tab.getByRole('alert'), 'Choose them again');
  });

  test("an app's variables, logs, rollback, sleep and deletion", async () => {
    await server.api('PATCH', '/v1/projects/app/env', { GREETING: 'good morning' });
    await server.deploy('app', APP);
    const tab = await open('projects/app/env');
    await tab.getByLabel('Name', { exact: true }).fill('KEY');
    await tab.getByLabel('Value').fill('two\n$lines');
    await button(tab, 'Add').click();
    await row(tab, 'KEY').waitFor();
    await choose(tab, 'Import .env', join(folder({ '.env': '\ufeffGREETING="good evening, "\r\n' }), '.env'));
    await sees(tab, 'Changes to GREETING, KEY');
    await button(tab, 'Apply now').click();
    await sees(tab.getByRole('region', { name: 'Restart #2' }), 'The app has restarted.');
    expect((await served('app')).text).toBe('good evening, two\n$lines');
    await link(tab, 'Logs').click();
    await sees(tab.getByRole('log', { name: 'Runtime log' }), 'the app is up');

    await link(tab, 'History').click();
    await sees(row(tab, 'Restart #2'), 'from the workspace · 127.0.0.1');
    expect(await tab.getByRole('link', { name: /^#\d succeeded: Queue .*, Build .*, Release/ }).count()).toBe(2);
    await button(row(tab, 'Publish #1'), 'Roll back').click();
    await button(tab.getByRole('dialog'), 'Roll back').click();
    await sees(tab, "These differ from today's: GREETING, KEY");
    await sees(tab, 'Rolled back.');
    expect((await served('app')).text).toBe('good morning');

    await link(tab, 'Settings').click();
    await tab.getByLabel('Sleep when idle for').selectOption('15 min');
    await button(tab, 'Save').click();
    await expect.poll(async () => (await read('app')).sleepAfterSeconds).toBe(900);
    await button(tab, 'Delete project').click();
    await tab.getByLabel("Type the project's name").fill('app');
    const volume = tab.getByLabel('Erase its data too');
    expect(await volume.evaluate((box) => box.form.checkValidity())).toBe(false);
    await volume.check();
    await button(tab.getByRole('dialog'), 'Delete project').click();
    await tab.getByRole('heading', { name: 'Projects' }).waitFor();
    expect(await read('app')).toBeUndefined();
  });

  test("a project's token previews, ships, renames and unpublishes its project, and is offered nothing else", async () => {
    await server.deploy('site', page('live'));
    const tab = await open('', await newToken(server, server, { project: 'site' }));
    await link(tab, 'Previews').click();
    expect(await link(tab, 'Tokens').count()).toBe(0);
    await chooseFolder(tab, page('draft'));
    await button(tab, 'Publish preview').click();
    await tab.getByRole('heading', { name: 'site~preview' }).waitFor();
    await sees(tab, 'Published.');
    expect([(await served('site~preview')).text, (await served('site')).text]).toEqual(['draft', 'live']);
    await tab.goBack();
    await confirm(tab, 'Publish for real');
    await sees(tab.getByRole('region', { name: 'Publish #2' }), 'Published.');

    await link(tab, 'Settings').click();
    await tab.getByRole('region', { name: 'Link' }).getByLabel('Link name').fill('renamed');
    await button(tab, 'Rename').click();
    await tab.getByRole('link', { name: /^renamed\.localhost/ }).waitFor();
    expect((await served('site')).text).toBe('draft');
    await confirm(tab, 'Unpublish');
    await sees(tab, 'Not published');
    expect((await historyOf(server, 'site')).map(({ kind }) => kind)).toEqual([
      'unpublish',
      'rename',
      'publish',
      'publish',
    ]);
  });

  test('a domain shows its proof, and can be removed', async () => {
    await server.deploy('named', page('named'));
    const tab = await open('projects/named/domains');
    await tab.getByLabel('Domain', { exact: true }).fill('www.example.com');
    await button(tab, 'Add domain').click();
    await sees(tab, 'Needs proof');
    const domains = async () => (await server.api('GET', '/v1/projects/named/domains')).body.domains;
    await sees(tab, (await domains())[0].proof.value);
    await confirm(tab, 'Remove');
    expect(await domains()).toEqual([]);
  });

  test('the list is paged, searched and kept current', async () => {
    const account = await newAccount(server, 'many');
    for (let n = 10; n < 37; n++) await account.api('PATCH', `/v1/projects/p${n}/env`, { A: '1' });
    const tab = await open('', account);
    await button(tab, 'Next').click();
    await expect.poll(() => tab.getByRole('listitem').count()).toBe(2);
    await tab.getByRole('searchbox').fill('p21');
    await expect.poll(() => tab.locator('.name').allInnerTexts()).toEqual(['p21']);
    await account.deploy('p21', page('up'));
    await sees(row(tab, 'p21'), /^Live$/);
  });

  test('the admin makes, limits and suspends an account, which manages its own tokens and webhooks', async () => {
    const admin = await open('accounts');
    await confirm(admin, 'New account', { Name: 'Acme' });
    const shownOnce = (tab) => tab.getByRole('status').locator('code').innerText();
    const token = await shownOnce(admin);
    await confirm(row(admin, 'Acme'), 'Edit', { Projects: '3', 'Storage (MB)': '50' });

    const tab = await open('usage', { token });
    await sees(tab, '0 B of 50 MB');
    expect(await link(tab, 'Accounts').count()).toBe(0);
    await link(tab, 'Tokens').click();
    await confirm(tab, 'New token', { Name: 'deploy key', Project: 'shop' });
    const authorization = `Bearer ${await shownOnce(tab)}`;
    const whoami = () => server.api('GET', '/v1/whoami', undefined, { authorization });
    expect((await whoami()).body).toMatchObject({ token: { project: 'shop' }, account: { limits: { projects: 3 } } });
    await button(row(tab, 'In use here'), 'Rotate').click();
    await tab.getByRole('dialog').locator('[type=submit]').click();
    await sees(tab, 'The new secret of first token.');
    expect(await shownOnce(tab)).toBe(await tab.evaluate(() => localStorage.getItem('shiponce.token')));
    expect((await whoami()).status).toBe(200);
    await confirm(row(tab, 'deploy key'), 'Revoke');
    expect((await whoami()).status).toBe(401);

    await link(tab, 'Webhooks').click();
    await confirm(tab, 'New webhook', { URL: 'https://hooks.example.com/shiponce' });
    expect(await shownOnce(tab)).toMatch(/^whsec_/);
    await confirm(tab, 'Remove');
    await sees(tab, 'No webhooks');

    await confirm(row(admin, 'Acme'), 'Suspend');
    await tab.getByRole('heading', { name: 'Sign in' }).waitFor();
    await sees(tab, /suspended/);
  });
});
