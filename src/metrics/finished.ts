import { setImmediate as breathe } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Counter, Histogram, type Registry } from 'prom-client';
import { FINAL_STATUSES } from '../contract/statuses.js';
import type { Queries } from '../database/database.js';

/** `finished_at` is set before its transaction commits, so a row can appear this much later than it says. */
const LATE_COMMIT_MS = 30_000;
const PAGE = 1000;

/**
 * Counts the deployments that finish anywhere during this process's life. The returned update reads only those since
 * the update before.
 */
export function finishedDeployments(registry: Registry, queries: Queries): () => Promise<void> {
  const total = new Counter({
    name: 'shiponce_deployments_total',
    help: 'Deployments that reached a final status.',
    labelNames: ['status'],
    registers: [registry],
  });
  for (const status of FINAL_STATUSES) total.inc({ status }, 0);
  const stages = new Histogram({
    name: 'shiponce_deployment_stage_seconds',
    help: 'Time that deployments spent in each stage.',
    labelNames: ['stage'],
    buckets: [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900],
    registers: [registry],
  });

  const counted = new Map<string, number>();
  let since: number | undefined;

  function count(row: Awaited<ReturnType<typeof pageAfter>>[number]) {
    if (counted.has(row.id)) return;
    counted.set(row.id, row.finished_at);
    total.inc({ status: row.status });
    const starts = { releasing: row.releasing_at, building: row.building_at, queued: row.created_at };
    let end = row.finished_at;
    for (const [stage, start] of Object.entries(starts)) {
      if (start === null) continue;
      stages.observe({ stage }, Math.max(0, end - start) / 1000);
      end = start;
    }
  }

  async function update() {
    const { now } = await queries.db.selectNoFrom(queries.now.as('now')).executeTakeFirstOrThrow();
    since ??= Math.round(now - performance.now());
    let last = { finished_at: since, id: '' };
    for (;;) {
      const rows = await pageAfter(queries, last);
      for (const row of rows) count(row);
      const next = rows[PAGE - 1];
      if (!next) break;
      last = next;
      await breathe();
    }
    since = Math.max(since, now - LATE_COMMIT_MS);
    for (const [id, finishedAt] of counted) if (finishedAt < since) counted.delete(id);
  }

  const inTurn = pLimit(1);
  return () => inTurn(update);
}

function pageAfter({ db }: Queries, last: { finished_at: number; id: string }) {
  return db
    .selectFrom('deployments')
    .select(['id', 'status', 'created_at', 'building_at', 'releasing_at', 'finished_at'])
    .where('finished_at', '>=', last.finished_at)
    .where((eb) => eb.or([eb('finished_at', '>', last.finished_at), eb('id', '>', last.id)]))
    .$narrowType<{ finished_at: number }>()
    .orderBy('finished_at')
    .orderBy('id')
    .limit(PAGE)
    .execute();
}
