import { mkdtempSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const FIX = 'Write the file in the folder that it is for';

// /dev/shm is a file system of its own, as a container's volume is.
test.runIf(process.platform === 'linux')('the owner is told why a rename failed with EXDEV, and the fix', async () => {
  const elsewhere = mkdtempSync('/dev/shm/shiponce-');
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  const app = (start) => ({
    'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
    'server.js': `
      const fs = require('node:fs');
      const move = () => { fs.writeFileSync('${elsewhere}/a', ''); fs.renameSync('${elsewhere}/a', 'a'); };
      ${start}
      require('node:http').createServer((request, response) => {
        try { if (request.url === '/caught') move(); } catch (error) { console.error(error.message); }
        response.end();
      }).listen(process.env.PORT);`,
  });
  const server = await testServer();
  const logs = async () => (await server.api('GET', '/v1/projects/shop/logs')).body;
  const failed = await server.deploy('shop', app('move();'));
  expect(failed.error.fix).toContain(FIX);
  expect((await server.api('GET', `/v1/deployments/${failed.id}/logs`)).body).toContain('Shiponce: A folder');

  const { url } = await server.deploy('shop', app(''));
  expect(await logs()).not.toContain(FIX);
  await visit(url, '/caught');
  await expect.poll(logs).toMatch(new RegExp(`EXDEV.*\nShiponce: .*${FIX}`));
});
