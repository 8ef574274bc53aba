import { describe, expect, test } from 'vitest';
import { databaseApp, NOTES, sqlIn } from '../postgres/app.js';
import { hasChromium } from '../support/browser.js';
import { hasPostgres } from '../support/postgres.js';
import { testServer } from '../support/server.js';
import { browserProfiles, button, confirm, link, openTab, row, sees } from './tabs.js';

describe.skipIf(!hasChromium || !hasPostgres)("an app's data in the workspace", () => {
  const newProfile = browserProfiles();

  test('shows rows as text, asks before a migration drops them, and restores a snapshot', async () => {
    const server = await testServer();
    const { url } = await server.deploy('shop', databaseApp(NOTES));
    await sqlIn(url, `insert into notes (body) values ('<b>precious</b>')`);
    const tab = await openTab(await newProfile(), server, 'projects/shop/database');
    await sees(tab.getByRole('table', { name: 'Rows of notes' }), '<b>precious</b>');

    await link(tab, 'Snapshots').click();
    await button(tab, 'Take a snapshot').click();
    await sees(row(tab, 'Snapshot 1'), 'the database');

    const refused = await server.deploy('shop', databaseApp('alter table notes drop body'));
    await tab.goto(`${server.url}/#/projects/shop/history/${refused.id}`);
    await confirm(tab, 'Publish anyway');
    await expect.poll(() => sqlIn(url, 'select body from notes')).toContain('does not exist');

    await link(tab, 'Snapshots').click();
    await confirm(row(tab, 'Snapshot 1'), 'Restore');
    await expect.poll(() => sqlIn(url, 'select body from notes')).toEqual([{ body: '<b>precious</b>' }]);
  });
});
