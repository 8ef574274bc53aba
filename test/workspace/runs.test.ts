import { describe, expect, test } from 'vitest';
import { liveShop } from '../runs/rig.js';
import { hasChromium } from '../support/browser.js';
import { browserProfiles, button, confirm, openTab, row, sees } from './tabs.js';

describe.skipIf(!hasChromium)('the Runs tab', () => {
  const newProfile = browserProfiles();

  test('runs a schedule, shows its output, cancels it, and runs a command', async () => {
    const { server, barrier, statuses } = await liveShop();
    const tab = await openTab(await newProfile(), server, 'projects/shop/runs');
    barrier.hold('job');
    await confirm(tab, 'Run now');
    await sees(tab.getByRole('log'), 'key [masked]');
    await confirm(row(tab, '#1 digest'), 'Cancel');
    await sees(row(tab, '#1 digest'), 'It was cancelled.');

    await tab.getByLabel('Command', { exact: true }).fill('echo "<b>$((6 * 7))</b>"; exit 3');
    await button(tab, 'Run').click();
    await sees(tab.getByRole('log', { name: 'Output of run #2' }), '<b>42</b>');
    expect(await statuses()).toEqual(['cancelled', 'failed']);
  });
});
