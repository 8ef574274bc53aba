import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { testServer } from '../support/server.js';

export const BASE = process.env.SHIPONCE_NODE_IMAGE;
/** Installations on one engine share the tenant rules, so every test allows the same address. */
export const ALLOWED = '10.77.0.3';
export const DOCKER = { SHIPONCE_RUNTIME: 'docker', SHIPONCE_TENANT_ALLOW: ALLOWED };
export const SWARM = { ...DOCKER, SHIPONCE_RUNTIME: 'swarm' };
/** Engines are slow, so scenarios are cut short on them unless SHIPONCE_TEST_IN_FULL is set. */
export const shortened = (options) => (process.env.SHIPONCE_TEST_IN_FULL ? {} : options);

/** The lines that the docker command prints. */
export const docker = async (...args) => (await execa('docker', args, { lines: true })).stdout;

/** The id of an instance's container on this engine. */
export const containerOf = async ({ name }) =>
  (await docker('ps', '-aq', '--filter', `label=shiponce.instance=${name}`))[0];

export const networksOf = ({ installationId }) =>
  docker('network', 'ls', '-q', '--filter', `label=shiponce.installation=${installationId}`);

/** A server on the engine, and a list of what it runs there. Its apps are removed after the test. */
export async function engineServer(settings) {
  const swarm = settings.SHIPONCE_RUNTIME === 'swarm';
  let filter: string[];
  const running = () => (swarm ? docker('service', 'ls', '-q', ...filter) : docker('ps', '-aq', ...filter));
  onTestFinished(async () => {
    const ids = filter ? await running() : [];
    await execa('docker', [...(swarm ? ['service', 'rm'] : ['rm', '-fv']), ...ids], { reject: false });
  });
  const server = await testServer(settings);
  const installation = installationOf(server);
  filter = ['--filter', `label=shiponce.installation=${installation}`];
  return Object.assign(server, { running, filter });
}

function installationOf({ env }) {
  const database = new Sqlite(join(env.SHIPONCE_DATA_DIR, 'shiponce.db'), { readonly: true });
  try {
    return database.prepare("select value from meta where key = 'installation'").pluck().get();
  } finally {
    database.close();
  }
}
