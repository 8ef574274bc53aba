import { once } from 'node:events';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { routeVersion } from '../routes/changes.js';
import type { Keyring } from '../secrets/keyring.js';
import { dueHosts, forgetUnused } from './due.js';
import { endOrder, handBackOrder, holdOrder, type Order, takeOrder, usesAcme } from './orders.js';

const PARALLEL_ORDERS = 8;
const TICK_MS = 500;
const LONGEST_BACK_OFF_MS = 86_400_000;

interface Deps {
  database: Database;
  keyring: Keyring;
  config: Config;
  logger: Logger;
}

/** Orders a certificate for each served host that lacks one, and again when a third of its life is left. */
export function startRenewal(deps: Deps): { stop(): Promise<void> } {
  const { database, config, logger } = deps;
  if (!usesAcme(config)) return { async stop() {} };

  const stopping = new AbortController();
  const running = new Set<Promise<void>>();
  const lookEveryMs = Math.min(30, config.acmeRetrySeconds, config.heartbeatSeconds) * 1000;
  let looked = { version: -1, at: 0 };

  // Finding what is due reads every project, so it waits for a changed route or for its turn.
  async function look() {
    const free = PARALLEL_ORDERS - running.size;
    const version = await routeVersion(database);
    if (free === 0 || (version === looked.version && performance.now() - looked.at < lookEveryMs)) return;
    const hosts = await dueHosts(database, config, free);
    if (hosts.length < free) looked = { version, at: performance.now() };
    for (const host of hosts) {
      const order = await takeOrder(database, host, config.leaseSeconds * 1000);
      if (!order) continue;
      const work = runOrder(deps, order, stopping.signal)
        .catch((err) => logger.warn({ err, host }, 'Could not record the end of a certificate order'))
        .finally(() => running.delete(work));
      running.add(work);
    }
    await forgetUnused(database);
  }

  let looking: Promise<void> | undefined;
  const timer = setInterval(() => {
    looking ??= look()
      .catch((err) => logger.warn({ err }, 'Could not look for certificates that are due'))
      .finally(() => {
        looking = undefined;
      });
  }, TICK_MS);

  return {
    async stop() {
      clearInterval(timer);
      await looking;
      stopping.abort();
      await Promise.all(running);
    },
  };
}

async function runOrder(deps: Deps, order: Order, stopping: AbortSignal): Promise<void> {
  const { database, config } = deps;
  const ended = new AbortController();
  const heartbeat = setInterval(
    () => holdOrder(database, order, config.leaseSeconds * 1000).catch(() => {}),
    config.heartbeatSeconds * 1000,
  );
  try {
    const handedBack = once(stopping, 'abort', { signal: ended.signal }).then(() => handBackOrder(database, order));
    await Promise.race([fulfil(deps, order), handedBack]);
  } finally {
    clearInterval(heartbeat);
    ended.abort();
  }
}

async function fulfil(deps: Deps, order: Order): Promise<void> {
  const { database, keyring, config, logger } = deps;
  const { host, failures } = order;
  const retryMs = config.acmeRetrySeconds * 1000;
  const { issue } = await import('./acme.js');
  try {
    const { cert, key, startsAt, expiresAt } = await issue(deps, order);
    const issued = { chain: cert, private_key: keyring.seal(key), expires_at: expiresAt, failures: 0, error: null };
    await endOrder(database, order, issued, Math.max(retryMs, ((expiresAt - startsAt) * 2) / 3));
    logger.info({ host, expiresAt: new Date(expiresAt) }, 'Got a certificate');
  } catch (cause) {
    const error = `No certificate was issued: ${messageOf(cause).slice(0, 500)}. Check that ${host} points at this server and that its port 80 is open. It will be tried again.`;
    await endOrder(
      database,
      order,
      { error, failures: failures + 1 },
      Math.min(retryMs * 2 ** failures, LONGEST_BACK_OFF_MS),
    );
    logger.warn({ host }, error);
  }
}
