import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchChromium } from '../test/support/browser.js';
import { spawnServer } from '../test/support/server-process.js';
import { alternate, type Row } from './measure.js';

const PROJECTS = 25;

/** The workspace's first load in a new profile, until it lists a page of projects, beside a plain published page. */
export default async function (): Promise<Row[]> {
  const dataDir = await mkdtemp(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: dataDir });
  try {
    let plainUrl = '';
    for (let n = 0; n < PROJECTS; n++) {
      plainUrl = (await server.deploy(`site-${n}`, { 'index.html': '<ul><li>One</li></ul>' })).url;
    }
    await using browser = await launchChromium();
    let transferred = 0;

    /** Milliseconds from the start of the navigation to the first list item, by the page's own clock. */
    async function load(url: string): Promise<number> {
      await using tab = await browser.newPage();
      await tab.goto(url, { waitUntil: 'commit' });
      const shown = await tab.waitForFunction(() => document.querySelector('li') && performance.now());
      await tab.waitForLoadState();
      const sizes = await tab.evaluate(() => performance.getEntries().map((entry) => entry.toJSON().transferSize ?? 0));
      transferred = Math.max(
        transferred,
        sizes.reduce((sum, bytes) => sum + bytes, 0),
      );
      return Number(await shown.jsonValue());
    }

    const { ours, plain } = await alternate(7, {
      ours: () => load(`${server.url}/#token=${server.token}`),
      plain: () => load(plainUrl),
    });
    return [
      {
        work: `workspace, first load, until ${PROJECTS} projects show`,
        unit: 'ms',
        ours,
        peer: { name: 'a one-line page', value: plain },
      },
      { work: 'workspace, first load, transferred', unit: 'MB', ours: transferred / 1e6 },
    ];
  } finally {
    await server.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
}
