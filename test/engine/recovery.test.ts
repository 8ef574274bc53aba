import { test } from 'vitest';
import { killAtEachStage } from '../scenarios/recovery.js';
import { DOCKER, engineServer } from './engine.js';

test('a publish completes after SIGKILL at each stage, and leaves no container behind', {
  timeout: 900_000,
}, async () => {
  const server = await engineServer(DOCKER);
  await killAtEachStage(server, { leftovers: server.running });
});
