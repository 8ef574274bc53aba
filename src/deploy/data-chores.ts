import { setTimeout as delay } from 'node:timers/promises';
import { dueForDaily, takeDaily } from '../data/snapshots/daily.js';
import { holdingData, readDataRow } from '../data/snapshots/hold.js';
import { tidy } from '../data/snapshots/retention.js';
import { isWithinReach } from '../data/snapshots/store.js';
import { checkDiskUse } from '../supervise/disk-limit.js';
import type { Hosting } from '../supervise/hosting.js';
import type { Retirement } from '../supervise/retirement.js';
import { undoReplacement } from './replace-data.js';

const UNDO_MS = 500;
const SNAPSHOTS_MS = 5000;
/** A store is tidied once it has been left alone this long, or else after this many copies. */
const [QUIET_MS, MOST_UNTIDY] = [60_000, 10];
/** Measuring rests at least this many times as long as it took. */
const REST_FACTOR = 10;
const RETRY_MS = 10_000;

/** Looks after projects' data between deployments. Each chore has its own loop, so that a long one holds up no other. */
export function startDataChores(hosting: Hosting, retirement: Retirement) {
  const { config, database, logger } = hosting;
  const { db, fromNow } = database;
  const stopping = new AbortController();
  const { signal } = stopping;

  /** `round` gives how long to rest. */
  async function repeat(round: () => Promise<number>): Promise<void> {
    while (!signal.aborted) {
      const restMs = await round().catch((error) => {
        if (!signal.aborted) logger.warn({ err: error }, "Projects' data could not be looked after just now");
        return RETRY_MS;
      });
      await delay(restMs, undefined, { signal }).catch(() => {});
    }
  }

  /** One project's failure keeps no other waiting. */
  async function each(ids: string[], failure: string, work: (id: string) => Promise<unknown>): Promise<boolean> {
    let failed = false;
    for (const project of ids) {
      if (signal.aborted) break;
      await work(project).catch((error) => {
        failed = true;
        if (!signal.aborted) logger.error({ err: error, project }, failure);
      });
    }
    return failed;
  }

  async function undoAbandoned(): Promise<number> {
    const rows = await db
      .selectFrom('restores as r')
      .innerJoin('projects as p', 'p.id', 'r.project_id')
      .select('p.id')
      .whereRef('r.deployment_id', 'is distinct from', 'p.claim_id')
      .execute();
    const failed = await each(
      rows.map(({ id }) => id),
      'An app stays down, as its data from before a restore could not be put back',
      async (projectId) => {
        if (await isWithinReach(hosting, projectId)) await undoReplacement(hosting, retirement, { projectId, signal });
      },
    );
    return failed ? RETRY_MS : UNDO_MS;
  }

  async function takeAndTidy(): Promise<number> {
    await each(await dueForDaily(hosting), 'A daily snapshot failed', (id) => takeDaily(hosting, id, signal));
    // Tidying reads every snapshot's index, and the next publish would wait for it.
    const untidy = await db
      .selectFrom('project_data as d')
      .innerJoin('projects as p', 'p.id', 'd.project_id')
      .select('p.id')
      .where('d.untidy', '>', 0)
      .where((eb) =>
        eb('d.untidy', '>=', MOST_UNTIDY).or(eb('d.held_until', '<', fromNow(-QUIET_MS)).and('p.claim_id', 'is', null)),
      )
      .where('p.deleted_at', 'is', null)
      .execute();
    const failed = await each(
      untidy.map(({ id }) => id),
      'Old snapshots could not be removed',
      async (id) => {
        if (!(await isWithinReach(hosting, id))) return;
        await holdingData(hosting, id, signal, async (hold) => {
          if ((await readDataRow(database, id))?.untidy) await tidy(hosting, hold);
        });
      },
    );
    return Math.min(failed ? RETRY_MS : SNAPSHOTS_MS, config.dailySnapshotSeconds * 250);
  }

  async function measure(): Promise<number> {
    const start = performance.now();
    await checkDiskUse(hosting);
    return Math.max(config.diskCheckSeconds * 1000, (performance.now() - start) * REST_FACTOR);
  }

  const loops = [undoAbandoned, takeAndTidy, measure].map(repeat);
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}
