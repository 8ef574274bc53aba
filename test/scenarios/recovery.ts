import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { nodeApp } from './apps.js';

export const STAGES = ['queued', 'build', 'release', 'start', 'promoted'];

/**
 * Kills a server with the default five-minute lease at each stage of a republish, and restarts it. `leftovers` lists
 * the runtime's running builds, commands and instances, of which only the live one may remain. Returns the last server.
 */
export async function killAtEachStage(first, { leftovers, stages = STAGES, volume = false }) {
  const settings = {
    build: 'node wait.js build',
    release: 'node wait.js release',
    ...(volume && { volume: 'data' }),
  };
  let server = first;
  const { url } = await server.deploy('shop', nodeApp('first', settings));
  await server.stop();

  for (const stage of stages) {
    const id = await killDuring(stage, first.env, nodeApp(stage, settings));
    server = await testServer(first.env);
    expect(await server.finished(id), stage).toMatchObject({ status: 'succeeded', live: true });
    expect(JSON.parse((await visit(url)).text).version).toBe(stage);
    await expect.poll(leftovers, { interval: 250 }).toHaveLength(1);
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
  const reach = (place) =>
    expect.poll(async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body).toContain(place);
  const read = async () => (await server.api('GET', `/v1/deployments/${id}`)).body.deployment;

  if (stage === 'build' || stage === 'release') await reach(`reached ${stage}`);
  if (stage === 'start' || gateway) await reach('Starting the app');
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
