import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stdioAgent } from '../mcp/agents.js';
import { hasChromium } from '../support/browser.js';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';
import { visit } from '../support/visit.js';
import { browserProfiles, button, chooseFolder, historyOf, openTab, sees, watchAlerts } from './tabs.js';

describe.skipIf(!hasChromium)('two tabs and an agent', () => {
  const newProfile = browserProfiles();

  test('publishing at once run one build and send no email; a broken build tells all three and sends one', async () => {
    const smtp = await startSmtp();
    onTestFinished(smtp.stop);
    const server = await testServer(smtp.env);
    const database = new Sqlite(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'), { readonly: true });
    onTestFinished(() => void database.close());
    const unsent = () => database.prepare('select count(*) from outbox').pluck().get();
    const profile = await newProfile();
    const tabs = [await openTab(profile, server, 'projects/shop'), await openTab(profile, server, 'projects/shop')];
    const alerts = await Promise.all(tabs.map(watchAlerts));
    const agent = await stdioAgent({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });

    /** Holds the build open until the server has answered all three, and gives the agent's last word. */
    async function race(site) {
      for (const tab of tabs) await chooseFolder(tab, site.files);
      const answers = tabs.map((tab) => tab.waitForResponse('**/publish'));
      const clicks = tabs.map((tab) => button(tab, 'Publish').click());
      const reply = agent.call('publish', { project: 'shop', directory: folder(site.files) });
      await Promise.all([...clicks, ...answers]);
      const [running] = await historyOf(server, 'shop');
      if (running.startedBy.via !== 'agent') {
        expect(await reply).toMatchObject({ outcome: 'already_publishing', deploymentId: running.id, isError: false });
      }
      for (const tab of tabs) await sees(tab.getByRole('log'), 'at the gate');
      site.open();
      return agent.finish(await reply);
    }

    const good = await race(gatedSite('first version'));
    const [live, ...others] = await historyOf(server, 'shop');
    expect(others).toEqual([]);
    expect(good).toMatchObject({ live: true, deploymentId: live.id, url: live.url, isError: false });
    for (const tab of tabs) {
      const card = tab.getByRole('region', { name: 'Publish #1' });
      await sees(card, 'Published.');
      expect(await card.getByRole('link').getAttribute('href')).toBe(live.url);
      expect((await card.getByRole('log').innerText()).match(/at the gate/g)).toHaveLength(1);
    }
    for (const shown of alerts) expect(await shown()).toEqual([]);
    expect((await visit(live.url)).text).toBe('first version');
    expect([unsent(), smtp.messages]).toEqual([0, []]);

    const broken = await race(gatedSite('second version', { fails: true }));
    expect((await historyOf(server, 'shop')).map(({ status }) => status)).toEqual(['failed', 'succeeded']);
    expect(broken).toMatchObject({ isError: true, text: expect.stringContaining('the page is broken') });
    for (const tab of tabs) {
      await sees(tab.getByRole('alert'), 'Visitors still see #1');
      await sees(tab.getByRole('region', { name: 'Publish #2' }), 'Error: the page is broken');
    }
    await expect.poll(unsent).toBe(0);
    expect(smtp.messages).toMatchObject([{ text: expect.stringContaining('the page is broken') }]);
    expect((await visit(live.url)).text).toBe('first version');
  });
});
