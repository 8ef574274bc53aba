import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { createClient } from '../../src/clients/sdk/index.js';
import { openDatabase } from '../../src/database/open.js';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { testServer } from '../support/server.js';

/** Never due while a test runs. */
export const RARELY = '0 0 29 2 *';

/** It waits at the barrier, and then reads its release's files again. */
const JOB = `
  const fs = require('node:fs');
  console.log('key ' + process.env.KEY);
  require('./wait.js')('job').then(() => {
    const version = fs.readFileSync('version', 'utf8');
    console.log('version ' + version);
    process.exit(version.startsWith('bad') ? 3 : 0);
  }, () => {});`;

/** A server and a schedule named `digest`, from one folder. */
export function scheduledApp(version, { web = {}, ...digest } = {}) {
  const services = { web, digest: { schedule: RARELY, start: 'node job.js', ...digest } };
  return { ...nodeApp(version, { services }), 'job.js': JOB };
}

export const clientOf = ({ url, token }, as = token) => createClient({ url, token: as });

export async function databaseOf({ env }) {
  const database = await openDatabase(env.SHIPONCE_DATABASE_URL ?? join(env.SHIPONCE_DATA_DIR, 'shiponce.db'));
  onTestFinished(() => database.close());
  return database;
}

/** A server on which the project `shop` is live. */
export async function liveShop(files = scheduledApp(1), settings = {}) {
  const [barrier, server] = [await startBarrier(), await testServer(settings)];
  const [client, database] = [clientOf(server), await databaseOf(server)];
  await client.env.update('shop', { ...barrier.env, KEY: 'very-secret-value' });
  const publish = async (next, project = 'shop') => expect((await server.deploy(project, next)).error).toBeNull();
  await publish(files);
  const runs = async (project = 'shop') => (await client.runs.list(project)).runs.reverse();
  return {
    barrier,
    server,
    client,
    database,
    publish,
    runs,
    statuses: async (project = 'shop') => (await runs(project)).map(({ status }) => status),
    /** Whether each job that has started is still there. */
    alive: () => barrier.arrivals('job').map(({ gone }) => !gone),
    ended: ({ id }) => client.runs.get(id, { wait: 30 }),
    /** Stands for the passing of time: makes this the next due time of every schedule that has one. */
    async comeDue(time) {
      await database.db.updateTable('schedules').set({ next_at: time }).where('next_at', 'is not', null).execute();
      database.announce('runs');
    },
  };
}
