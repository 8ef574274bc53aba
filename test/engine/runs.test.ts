import { expect, test } from 'vitest';
import { runsWork } from '../runs/commands.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { DOCKER, docker, engineServer, SWARM } from './engine.js';

test('commands and schedules run in containers, and leave none behind', { timeout: 300_000 }, async () => {
  const [state] = await docker('info', '--format', '{{.Swarm.LocalNodeState}}');
  const server = await engineServer(state === 'active' ? SWARM : DOCKER);
  const apiOnly = { SHIPONCE_INSTANCE: 'api', SHIPONCE_ROLES: 'api', SHIPONCE_API_PORT: String(await freePort()) };
  await runsWork(server, await testServer({ ...server.env, ...apiOnly }));
  expect(await docker('ps', '-aq', '--filter', 'name=shiponce-job-', ...server.filter)).toEqual([]);
});
