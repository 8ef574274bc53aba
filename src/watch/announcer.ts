import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import { type Database, DatabaseAway } from '../database/database.js';
import type { IncidentRow } from '../database/tables/watch.js';
import { enqueueIncident } from '../notifications/incident.js';
import { failedRequests, toReport } from '../projects/incident-views.js';
import { lockProject } from '../projects/rows.js';
import { endOf } from './incidents.js';

/** An incident is announced at this age, by when gateways have reported its requests and a quick loop has shown. */
const SETTLE_MS = 4000;
const POLL_MS = 1000;
const REQUESTS_BEFORE_MS = 60_000;

interface Deps {
  config: Config;
  database: Database;
  logger: Logger;
  /** The masked end of a live service's output. */
  outputOf(projectId: string, service: string): Promise<string>;
}

/** Sends each incident's event and email. Any number of processes may run one, and one of them wins each incident. */
export function startAnnouncer({ config, database, logger, outputOf }: Deps) {
  const stopping = new AbortController();

  async function announce({ id, project_id, deployment_id, service, started_at, ...seen }: IncidentRow): Promise<void> {
    const output = seen.output ? undefined : endOf(await outputOf(project_id, service).catch(() => ''));
    await database.transaction(async (tx) => {
      const project = await lockProject(tx, project_id);
      const failed = await failedRequests(tx, project_id, deployment_id, started_at - REQUESTS_BEFORE_MS);
      const isLive = project?.live_id === deployment_id;
      const row = await tx.db
        .updateTable('incidents')
        .set({ announced_at: tx.now, requests: JSON.stringify(failed), output: isLive ? output : undefined })
        .where('id', '=', id)
        .where('announced_at', 'is', null)
        .returningAll()
        .executeTakeFirst();
      // What has been replaced since is nothing to act on.
      if (row && isLive) await enqueueIncident(tx, config, project, toReport(row));
    });
  }

  async function announceDue(): Promise<void> {
    const due = await database.db
      .selectFrom('incidents')
      .selectAll()
      .where('announced_at', 'is', null)
      .where('started_at', '<', database.fromNow(-SETTLE_MS))
      .orderBy('started_at')
      .limit(100)
      .execute();
    for (const row of due) if (!stopping.signal.aborted) await announce(row).catch(report);
  }

  function report(error: unknown): void {
    logger[error instanceof DatabaseAway ? 'debug' : 'error']({ err: error }, 'An incident could not be announced');
  }

  const running = (async () => {
    while (await delay(POLL_MS, true, { signal: stopping.signal }).catch(() => false))
      await announceDue().catch(report);
  })();

  return {
    stop(): Promise<void> {
      stopping.abort();
      return running;
    },
  };
}
