import { once } from 'node:events';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { withLease } from '../database/lease.js';
import { messageOf } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import type { DueHost } from './due.js';
import { endOrder, handBackOrder, holdOrder, type Order } from './orders.js';
import { chargeShare } from './share.js';

const LONGEST_BACK_OFF_MS = 86_400_000;

export interface OrderDeps {
  database: Database;
  keyring: Keyring;
  config: Config;
  logger: Logger;
}

/** Holds an order's lease until the order has ended or is another's, or hands it back at a stop. */
export function runOrder(deps: OrderDeps, due: DueHost, order: Order, stopping: AbortSignal): Promise<void> {
  const { database, config } = deps;
  const lengthMs = config.leaseSeconds * 1000;
  const renew = () => holdOrder(database, order, lengthMs);
  return withLease({ lengthMs, renewEveryMs: config.heartbeatSeconds * 1000, renew }, async (lost) => {
    // The ACME client cannot be aborted. It is left behind, and its writes change nothing once the order is another's.
    const handedBack = once(stopping, 'abort', { signal: lost }).then(() => handBackOrder(database, order));
    await Promise.race([fulfil(deps, due, order), handedBack]);
  });
}

async function fulfil(deps: OrderDeps, due: DueHost, order: Order): Promise<void> {
  const { database, keyring, config, logger } = deps;
  const { host, failures } = order;
  const refusal = await chargeShare(deps, due, failures);
  if (refusal) {
    logger.warn({ host, account: due.accountId }, refusal.reason);
    return endOrder(database, order, { error: refusal.reason }, refusal.waitMs);
  }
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
