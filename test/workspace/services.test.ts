import { describe, expect, test } from 'vitest';
import { hasChromium } from '../support/browser.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { browserProfiles, confirm, link, openTab, row, sees } from './tabs.js';

const SERVER = `console.log('started', process.argv[2]);
  require('node:http').createServer((request, response) => {
    if (request.url === '/api/crash') throw new Error('no such order');
    response.end();
  }).listen(process.env.PORT);`;
const APP = {
  'shiponce.json': JSON.stringify({
    services: {
      site: { root: 'site' },
      api: { root: 'back', path: '/api', start: 'node server.js first' },
      admin: { root: 'back', path: '/admin', start: 'node server.js second' },
      digest: { root: 'back', schedule: '0 7 1 1 *', start: 'node -v' },
    },
  }),
  'site/index.html': 'hello',
  'back/package.json': '{}',
  'back/server.js': SERVER,
};

describe.skipIf(!hasChromium)('services in the workspace', () => {
  const server = sharedServer();
  const newProfile = browserProfiles();

  test('a crash, the output of one service, a restart, and the cause of a failed publish', async () => {
    const { url } = await server.deploy('shop', APP);
    await visit(url, '/api/crash', { method: 'POST' });
    const tab = await openTab(await newProfile(), server, 'projects/shop/history');
    await link(tab, 'See the errors').click();
    await sees(row(tab, 'digest'), 'schedule 0 7 1 1 * (UTC)');
    await sees(row(tab, 'POST /api/crash'), '502');
    await sees(tab, 'Error: no such order');

    await confirm(row(tab, 'server at /api'), 'Restart');
    await sees(tab, 'in an earlier deployment');
    await link(tab, 'Output of admin').click();
    const log = tab.getByRole('log', { name: 'Runtime log' });
    await sees(log, 'started second');
    expect(await log.innerText()).not.toContain('first');
    await tab.getByLabel('Service', { exact: true }).selectOption('');
    await sees(log, '[api] started first');

    await server.deploy('shop', { ...APP, 'back/server.js': `\nrequire('./orders.js');` });
    await link(tab, 'Publish').click();
    await sees(tab, 'Where: back/server.js:2');
  });
});
