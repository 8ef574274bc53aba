import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { testServer } from '../support/server.js';
import { wholeApp } from './whole-app.js';
import { expectWholeRelease } from './whole-releases.js';

/** What the log says once a publish is at each stage. */
const SIGNS = {
  build: '[api, mailer, digest] reached build',
  store: '[store] Starting the app',
  release: 'reached release',
  start: '[api] Starting the app',
  worker: '[mailer] Starting the app',
  promoted: '[api] Starting the app',
};
const STAGES = ['queued', ...Object.keys(SIGNS)];

/**
 * Kills a server with the default five-minute lease at each stage of a republish of a whole app, and restarts it.
 * `leftovers` lists the runtime's running builds, commands and instances, of which only the three live ones may remain.
 * Returns the last server.
 */
export async function killAtEachStage(first, { leftovers, stages = STAGES }) {
  const app = (version) => wholeApp(version, version, { release: 'node wait.js release' });
  let server = first;
  const { url, error } = await server.deploy('shop', app('first'));
  expect(error).toBeNull();
  await server.stop('SIGKILL');

  for (const stage of stages) {
    const id = await killDuring(stage, first.env, app(stage));
    server = await testServer(first.env);
    expect(await server.finished(id), stage).toMatchObject({ error: null, status: 'succeeded', live: true });
    expect(await expectWholeRelease(url, stage)).toMatchObject({
      version: stage,
      starts: expect.arrayContaining(['first']),
    });
    await expect.poll(leftovers, { interval: 250 }).toHaveLength(3);
    if (stage !== stages.at(-1)) await server.stop('SIGKILL');
  }
  return server;
}

async function killDuring(stage, env, files) {
  // With no orchestrator a publish stays queued, and a frozen gateway keeps a promoted one from finishing.
  const roles = { queued: 'api', promoted: 'api,orchestrator' }[stage];
  const server = await testServer({ ...env, ...(roles && { SHIPONCE_ROLES: roles }) });
  const gateway =
    stage === 'promoted' && (await testServer({ ...env, SHIPONCE_ROLES: 'gateway', SHIPONCE_INSTANCE: 'edge' }));
  await server.api('PATCH', '/v1/projects/shop/env', { STALL: `${stage === 'promoted' ? 'start' : stage}_stage` });
  const { id } = (await server.publish('shop', files)).body.deployment;
  const log = async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body;
  const read = async () => (await server.api('GET', `/v1/deployments/${id}`)).body.deployment;

  if (SIGNS[stage]) await expect.poll(log).toContain(SIGNS[stage]);
  if (gateway) {
    await freezeOutsideWrite(gateway, server);
    await expect.poll(async () => (await read()).live).toBe(true);
  }
  const before = await read();
  await server.stop('SIGKILL');
  if (gateway) await gateway.stop();
  expect(before.finishedAt, stage).toBeNull();
  return id;
}

/** A process that is frozen while it holds SQLite's write lock would stop everyone else too. */
async function freezeOutsideWrite(gateway, server) {
  const lock = new Sqlite(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'), { timeout: 30_000 });
  lock.exec('begin immediate');
  process.kill(gateway.pid, 'SIGSTOP');
  lock.exec('rollback').close();
}
