import { expect, test } from 'vitest';
import { publishExample } from '../scenarios/example.js';
import { appProcesses } from '../scenarios/processes.js';
import { republishWholeApp } from '../scenarios/whole-releases.js';
import { testServer } from '../support/server.js';

test('30 republishes of a whole app lose no request, mix no releases and overlap no workers', {
  timeout: 600_000,
}, async () => {
  const { env } = await republishWholeApp(testServer);
  await expect.poll(() => appProcesses(env.SHIPONCE_DATA_DIR, 'server|worker'), { interval: 250 }).toHaveLength(3);
});

test('the example goes live with three presses and one build of each part', { timeout: 300_000 }, async () => {
  await publishExample(await testServer());
});
