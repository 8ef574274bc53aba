import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Cron } from 'croner';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import { withLease } from '../database/lease.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { enqueueEmail } from '../notifications/outbox.js';
import { openBackupBucket } from './bucket.js';
import { encrypting } from './encryption.js';
import type { Job, JobResult } from './scheduled-job.js';

const LOOK_MS = 1000;
const LEASE_MS = 60_000;
const RETRY_MS = 10 * 60_000;
const TRIES = 3;

interface Deps extends Job {
  database: Database;
  logger: Logger;
}

/** Makes backups to the bucket on the schedule. Of any number of orchestrators, one makes each. */
export function startBackups(deps: Deps) {
  checkSettings(deps.config);
  const stopping = new AbortController();
  const { signal } = stopping;
  const looping = (async () => {
    while (!signal.aborted) {
      await backUpIfDue(deps, signal).catch((error) =>
        deps.logger.warn({ err: error }, 'The schedule of backups could not be followed just now'),
      );
      await delay(LOOK_MS, undefined, { signal }).catch(() => {});
    }
  })();
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await looping;
    },
  };
}

function checkSettings(config: Config): void {
  try {
    if (config.backupRecipients.length === 0) {
      throw new Error(
        'A backup holds every secret, so it must be encrypted. Make a key with `shiponce backup-key`, and set SHIPONCE_BACKUP_RECIPIENTS.',
      );
    }
    encrypting(config.backupRecipients);
    openBackupBucket(config);
  } catch (error) {
    throw new ShiponceError('cannot_start', `SHIPONCE_BACKUP_S3_URL is set. ${messageOf(error)}`);
  }
}

/** Takes the lease on the backup that is due, if one is and nobody has it. The first is due at once, which proves the settings. */
async function takeDue({ config, database }: Deps, holder: string) {
  const { db, now, fromNow } = database;
  const last = await db
    .selectFrom('scheduled_backups')
    .select(['due_at', 'finished_at', 'held_until', now.as('now')])
    .orderBy('due_at', 'desc')
    .executeTakeFirst();
  const schedule = new Cron(config.backupSchedule, { timezone: 'UTC' });
  const due_at = last?.finished_at ? schedule.nextRun(new Date(last.finished_at))?.getTime() : (last?.due_at ?? 0);
  if (due_at === undefined || (last && (last.finished_at ? due_at : last.held_until) > last.now)) return undefined;
  return db
    .insertInto('scheduled_backups')
    .values({ due_at, holder, held_until: fromNow(LEASE_MS), tries: 1 })
    .onConflict((conflict) =>
      conflict
        .column('due_at')
        .doUpdateSet((eb) => ({ holder, held_until: fromNow(LEASE_MS), tries: eb('scheduled_backups.tries', '+', 1) }))
        .where('scheduled_backups.finished_at', 'is', null)
        .where('scheduled_backups.held_until', '<=', now),
    )
    .returningAll()
    .executeTakeFirst();
}

async function backUpIfDue(deps: Deps, stopping: AbortSignal): Promise<void> {
  const { config, database, logger } = deps;
  const holder = newId('b');
  const due = await takeDue(deps, holder);
  if (!due) return;
  const mine = (db = database.db) =>
    db.updateTable('scheduled_backups').where('due_at', '=', due.due_at).where('holder', '=', holder);
  const renewal = mine().set({ held_until: database.fromNow(LEASE_MS) });
  const renew = async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0;
  const result = await withLease({ lengthMs: LEASE_MS, renew }, (lost) =>
    runJob(deps, AbortSignal.any([stopping, lost])),
  );
  if ('error' in result && stopping.aborted)
    return void (await mine()
      .set({ held_until: database.now, tries: due.tries - 1 })
      .execute());

  const isOver = 'name' in result || due.tries >= TRIES;
  const error =
    'error' in result ? result.error : result.gaps.length > 0 ? `It is incomplete. ${result.gaps.join(' ')}` : null;
  if (error) logger.error({ reason: error }, 'A scheduled backup failed');
  else logger.info(result, 'A scheduled backup is in the bucket');
  await database.transaction(async (tx) => {
    await mine(tx.db)
      .set({ error, finished_at: isOver ? tx.now : null, held_until: tx.fromNow(RETRY_MS) })
      .execute();
    await tx.db.deleteFrom('scheduled_backups').where('due_at', '<', due.due_at).execute();
    if (!error || (due.tries > 1 && !isOver) || !config.smtpUrl || !config.adminEmail) return;
    const next = isOver ? 'The next one is made on schedule.' : 'It is tried again in ten minutes.';
    await enqueueEmail(tx, holder, {
      to: config.adminEmail,
      subject: 'Shiponce: a backup failed',
      text: `${error}\n\n${next}\n`,
    });
  });
}

async function runJob({ config, installationId }: Deps, signal: AbortSignal): Promise<JobResult> {
  const child = fork(new URL('./scheduled-job.js', import.meta.url), {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  let result: JobResult | undefined;
  const stop = () => child.connected && child.disconnect();
  child.on('message', (message) => (result = message as JobResult));
  child.send({ config, installationId } satisfies Job, () => {});
  signal.addEventListener('abort', stop);
  const [code, killedBy] = await once(child, 'exit').finally(() => signal.removeEventListener('abort', stop));
  return result ?? { error: `The backup's process ended early (${killedBy ?? `exit code ${code}`}).` };
}
