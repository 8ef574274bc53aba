import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import { type Database, DatabaseAway } from '../database/database.js';
import { withLease } from '../database/lease.js';
import { EMAIL, type OutboxRow } from '../database/tables/notifications.js';
import { messageOf } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import { leaseOn, removeMessage, retryLater, takeMessage } from './deliveries.js';
import { type Email, sendEmail } from './mailer.js';
import { postWebhook } from './post-webhook.js';
import { findWebhook, recordWebhookError } from './webhooks.js';

/** Each destination has one try under way at most, so a slow one takes up one of these. */
const DESTINATIONS_AT_ONCE = 200;
const STOP_GRACE_MS = 2000;
const DATABASE_RETRY_MS = 250;

interface Deps {
  database: Database;
  keyring: Keyring;
  config: Config;
  logger: Logger;
  /** The longest that one try may take. */
  tryMs?: number;
}

/** Delivers the outbox. Any number of processes may run one. */
export function startNotifier({ database, keyring, config, logger, tryMs = 20_000 }: Deps) {
  const stopping = new AbortController();
  const tries = new Map<string, { done: Promise<void>; cut: AbortController }>();

  async function send(message: OutboxRow, signal: AbortSignal) {
    if (message.destination === EMAIL)
      return sendEmail(config, message.id, JSON.parse(message.payload) as Email, signal);
    const webhook = await findWebhook(database, message.destination);
    if (!webhook) return;
    const target = { url: webhook.url, secret: keyring.open(webhook.secret) };
    await postWebhook(target, message, { signal, privateRanges: config.webhookPrivateRanges });
  }

  async function record(message: OutboxRow, failure: string | null) {
    if (message.destination !== EMAIL) await recordWebhookError(database, message.destination, failure);
    if (failure === null) return removeMessage(database, message);
    const again = await retryLater(database, message);
    const { id, destination, attempts } = message;
    logger.warn(
      { id, destination, attempts, failure },
      `A notification failed, and is ${again ? 'retried' : 'given up'}`,
    );
  }

  async function deliver(message: OutboxRow, cut: AbortController) {
    const timer = setTimeout(() => cut.abort(new Error(`No answer within ${tryMs / 1000} s.`)), tryMs);
    const failure = await withLease(leaseOn(database, message), (lost) => {
      const signal = AbortSignal.any([cut.signal, lost]);
      // A name look-up cannot be aborted, so it is left behind.
      const aborted = once(signal, 'abort').then(() => signal.throwIfAborted());
      return Promise.race([send(message, signal), aborted]).then(
        () => null,
        (error) => messageOf(signal.reason ?? error),
      );
    });
    clearTimeout(timer);
    // An outcome that is not recorded means a second delivery, so this waits for the database.
    for (;;) {
      try {
        return await record(message, failure);
      } catch (error) {
        if (!(error instanceof DatabaseAway) || stopping.signal.aborted) throw error;
        await delay(DATABASE_RETRY_MS);
      }
    }
  }

  async function startDue() {
    while (tries.size < DESTINATIONS_AT_ONCE && !stopping.signal.aborted) {
      const message = await takeMessage(database, [...tries.keys()]);
      if (!message) return;
      const cut = new AbortController();
      const done = deliver(message, cut)
        .catch(report)
        .finally(() => {
          tries.delete(message.destination);
          database.signals.emit('outbox');
        });
      tries.set(message.destination, { done, cut });
    }
  }

  function report(error: unknown) {
    logger[error instanceof DatabaseAway ? 'debug' : 'error']({ err: error }, 'The outbox could not be updated');
  }

  async function run() {
    for await (const _ of database.signals.watch('outbox', { signal: stopping.signal })) await startDue().catch(report);
  }
  const running = run();

  return {
    async stop(): Promise<void> {
      stopping.abort();
      await running;
      const timer = setTimeout(() => {
        for (const { cut } of tries.values()) cut.abort(new Error('Shiponce stopped before the answer came.'));
      }, STOP_GRACE_MS);
      await Promise.all([...tries.values()].map(({ done }) => done));
      clearTimeout(timer);
    },
  };
}
