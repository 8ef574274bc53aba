import { sql } from 'kysely';
import { Gauge, type Registry } from 'prom-client';
import type { Database } from '../database/database.js';
import { EMAIL } from '../database/tables/notifications.js';
import { readGateways } from '../routing/acknowledgements.js';

const count = sql<number>`count(*)`.as('value');

/** Gauges of what the database holds now. Returns their update. */
export function presentState(registry: Registry, database: Database): () => Promise<void> {
  const { db, now } = database;

  function gauge(name: string, help: string, read: () => Promise<{ value: number | null }>) {
    const metric = new Gauge({ name: `shiponce_${name}`, help, registers: [registry] });
    return async () => metric.set((await read()).value ?? 0);
  }

  function gauges(
    name: string,
    help: string,
    [label, keys]: [string, string[]],
    read: () => Promise<{ key: string; value: number }[]>,
  ) {
    const metric = new Gauge({ name: `shiponce_${name}`, help, labelNames: [label], registers: [registry] });
    return async () => {
      const rows = await read();
      for (const key of keys) metric.set({ [label]: key }, rows.find((row) => row.key === key)?.value ?? 0);
    };
  }

  const claimed = db.selectFrom('projects').where('claim_id', 'is not', null);
  // By way of the claims, which have an index of their own, as history is long.
  const unfinished = db
    .selectFrom('deployments')
    .where('id', 'in', claimed.select('claim_id as id').unionAll(claimed.select('next_id as id')));
  const secondsSinceOldest = sql<number | null>`(${now} - min(created_at)) / 1000.0`.as('value');
  const channel = sql<string>`case destination when ${sql.lit(EMAIL)} then 'email' else 'webhook' end`.as('key');
  const soundness = sql<string>`case failing when 0 then 'sound' else 'failing' end`.as('key');

  const updates = [
    gauge('projects', 'Projects, previews included.', () =>
      db.selectFrom('projects').select(count).where('deleted_at', 'is', null).executeTakeFirstOrThrow(),
    ),
    gauges('deployments_active', 'Deployments under way.', ['status', ['queued', 'building', 'releasing']], () =>
      unfinished.select(['status as key', count]).groupBy('status').execute(),
    ),
    gauge('queue_oldest_seconds', 'The age of the oldest queued deployment.', () =>
      unfinished.select(secondsSinceOldest).where('status', '=', 'queued').executeTakeFirstOrThrow(),
    ),
    gauges('instances', 'Instances of apps.', ['state', ['starting', 'ready', 'down', 'asleep', 'paused']], () =>
      db.selectFrom('instances').select(['state as key', count]).groupBy('state').execute(),
    ),
    gauges('runs_active', 'Runs under way.', ['status', ['queued', 'running']], () =>
      db
        .selectFrom('runs')
        .select(['status as key', count])
        .where('status', 'in', ['queued', 'running'])
        .groupBy('status')
        .execute(),
    ),
    gauge('runs_queue_oldest_seconds', 'The age of the oldest queued run.', () =>
      db.selectFrom('runs').select(secondsSinceOldest).where('status', '=', 'queued').executeTakeFirstOrThrow(),
    ),
    gauges('schedules', 'Live schedules, by the result of their last run.', ['state', ['sound', 'failing']], () =>
      db.selectFrom('schedules').select([soundness, count]).groupBy('key').execute(),
    ),
    gauges('outbox_messages', 'Notifications still to be delivered.', ['channel', ['email', 'webhook']], () =>
      db.selectFrom('outbox').select([channel, count]).groupBy('key').execute(),
    ),
    gauge('outbox_oldest_seconds', 'The age of the oldest undelivered notification.', () =>
      db.selectFrom('outbox').select(secondsSinceOldest).executeTakeFirstOrThrow(),
    ),
    gauges('gateways', 'Gateways known to the database.', ['state', ['alive', 'silent']], async () => {
      const all = await readGateways(database);
      const silent = all.filter((gateway) => gateway.silent).length;
      return [
        { key: 'alive', value: all.length - silent },
        { key: 'silent', value: silent },
      ];
    }),
  ];

  return async () => {
    for (const update of updates) await update();
  };
}
