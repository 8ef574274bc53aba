import { request } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { appHost } from '../config/public-url.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { readDeployed, serviceNamed } from './deployed.js';
import { endInstance } from './end-instance.js';
import type { Hosting } from './hosting.js';
import { transition } from './instances.js';
import { recordCrash } from './reconcile.js';

const TRIES = 3;
const BETWEEN_TRIES_MS = 300;

/** Looks at an instance that a gateway could get no answer from, and restarts it if it gives none here either. */
export async function examine(hosting: Hosting, row: InstanceRow, stopping: AbortSignal): Promise<void> {
  const { config, database, publishing, runtime } = hosting;
  const live = await readDeployed(database, publishing.keyring, row.deployment_id);
  const service = serviceNamed(live, row.service);
  const probe = {
    host: appHost(config, live?.slug ?? ''),
    path: service?.healthPath ?? (service?.stripPath ? undefined : service?.path) ?? '/',
    signal: AbortSignal.any([stopping, AbortSignal.timeout(Math.ceil(config.unresponsiveSeconds * 1000))]),
  };
  const routed = JSON.parse(row.addresses) as string[];
  const answered = await Promise.all(routed.map((address) => responds(address, probe)));
  if (stopping.aborted || row.name === null) return;

  const addresses = routed.filter((_, index) => answered[index]);
  if (addresses.length > 0) {
    // Replicas that do not answer are left out until they do.
    await transition(database, row, { suspected_at: null, addresses: JSON.stringify(addresses) });
    return;
  }
  const instance = await runtime.running.inspect(row.name);
  const cause = instance?.running ? 'it ran on, but no longer answered' : (instance?.exit ?? 'it is gone');
  // The requests that hang on it would keep it draining for as long as their visitors wait.
  if (await recordCrash(hosting, row, cause)) await endInstance(hosting, row.name, 1);
}

/** Any status will do: an app that answers with errors is not mended by a restart. */
async function responds(address: string, { host, path, signal }: { host: string; path: string; signal: AbortSignal }) {
  for (let tries = 0; tries < TRIES && !signal.aborted; tries++) {
    if (tries > 0) await delay(BETWEEN_TRIES_MS);
    const answered = await new Promise<boolean>((resolve) => {
      const headers = { host, 'user-agent': 'shiponce-health' };
      request(`http://${address}${path}`, { headers, signal, agent: false }, (response) => {
        resolve(true);
        response.destroy();
      })
        .on('error', () => resolve(false))
        .end();
    });
    if (answered) return true;
  }
  return false;
}
