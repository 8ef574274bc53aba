import { expect, test } from 'vitest';
import { republishUnderLoad } from '../scenarios/staying-online.js';
import { DOCKER, docker, engineServer } from './engine.js';

test.each([false, true])(
  '30 republishes, a failed one and a rollback lose no request (volume: %s)',
  { timeout: 900_000 },
  async (volume) => {
    const server = await engineServer(DOCKER);
    await republishUnderLoad(server, { volume });
    await expect.poll(server.running, { interval: 250 }).toHaveLength(1);
    // Ten releases for rollback, and the dependencies.
    await expect
      .poll(async () => (await docker('images', '-q', ...server.filter)).length, { interval: 250 })
      .toBeLessThanOrEqual(12);
  },
);
