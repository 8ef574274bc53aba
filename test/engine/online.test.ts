import { expect, test } from 'vitest';
import { republishUnderLoad } from '../scenarios/staying-online.js';
import { republishWholeApp } from '../scenarios/whole-releases.js';
import { DOCKER, docker, engineServer, shortened } from './engine.js';

test('republishes of a whole app lose no request, mix no releases and overlap no workers', {
  timeout: 1_800_000,
}, async () => {
  const server = await republishWholeApp((more) => engineServer({ ...DOCKER, ...more }), shortened({ republishes: 3 }));
  await expect.poll(server.running, { interval: 250 }).toHaveLength(3);
});

test('republishes, a failed one and a rollback lose no request or write to a volume', {
  timeout: 900_000,
}, async () => {
  const server = await engineServer(DOCKER);
  await republishUnderLoad(server, { volume: true, ...shortened({ republishes: 14 }) });
  await expect.poll(server.running, { interval: 250 }).toHaveLength(1);
  // Ten releases for rollback, the last try, and the dependencies.
  await expect
    .poll(async () => (await docker('images', '-q', ...server.filter)).length, { interval: 250 })
    .toBeLessThanOrEqual(12);
});
