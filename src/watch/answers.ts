import type { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import { LogFilter } from '../logs/filter.js';
import { openEnv } from '../projects/env.js';
import { lockProject } from '../projects/rows.js';
import type { Keyring } from '../secrets/keyring.js';
import { noteTrouble } from './incidents.js';

const WINDOW_MS = 60_000;
/** A jump is this many failures within the window, on all gateways together, at this share of a gateway's requests. */
const JUMP = { failures: 5, share: 0.05 };
const KEPT_ROWS = 200;
const SHOWN_PATH = 200;
/** The kinds of failed request that are held for one service between two writes. */
const HELD_REQUESTS = 20;

export interface Failed {
  method: string;
  path: string;
  status: number;
  count: number;
}

/** What a gateway's worker answered for one service since its last report. */
export interface Answered {
  projectId: string;
  deploymentId: string;
  service: string;
  requests: number;
  failed: Failed[];
}

/** Adds to a bounded list. Past the bound, a failure still counts, under a path that stands for all others. */
export function addFailed(list: Failed[], failed: Failed): void {
  const kept = list.length < HELD_REQUESTS ? failed : { ...failed, method: '*', path: '(other paths)', status: 500 };
  const isLike = (one: Failed) => (other: Failed) =>
    one.path === other.path && one.method === other.method && one.status === other.status;
  const same = list.find(isLike(failed)) ?? list.find(isLike(kept));
  if (same) same.count += failed.count;
  else list.push({ ...kept });
}

interface Window extends Answered {
  since: number;
  failures: number;
}

/** One gateway's watch on its answers. It writes only for services that have failed a request. */
export class AnswerWatch {
  readonly #windows = new Map<string, Window>();

  constructor(private readonly deps: { database: Database; keyring: Keyring }) {}

  add(reports: Answered[]): void {
    for (const report of reports) {
      const key = `${report.deploymentId}/${report.service}`;
      const window = this.#windows.get(key) ?? {
        ...report,
        requests: 0,
        failed: [],
        failures: 0,
        since: performance.now(),
      };
      this.#windows.set(key, window);
      window.requests += report.requests;
      for (const failed of report.failed) {
        window.failures += failed.count;
        addFailed(window.failed, failed);
      }
    }
  }

  /** Stores what has failed since the last call, and opens an incident for a jump. */
  async write(): Promise<void> {
    for (const [key, window] of [...this.#windows]) {
      if (performance.now() - window.since > WINDOW_MS) this.#windows.delete(key);
      const failed = window.failed.splice(0);
      if (failed.length > 0) await this.#store({ ...window, failed });
    }
  }

  #store({ projectId, deploymentId, service, failed, failures, requests }: Window): Promise<void> {
    const { database, keyring } = this.deps;
    const where = { project_id: projectId, deployment_id: deploymentId, service };
    return database.transaction(async (tx) => {
      const { db, now, fromNow } = tx;
      if ((await lockProject(tx, projectId))?.live_id !== deploymentId) return;
      const { env } = await db
        .selectFrom('deployments')
        .select('env')
        .where('id', '=', deploymentId)
        .executeTakeFirstOrThrow();
      const filter = new LogFilter(openEnv(keyring, env));
      const rows = failed.map((each) => ({
        ...each,
        ...where,
        id: newId('f'),
        path: filter.clean(each.path).slice(0, SHOWN_PATH).toWellFormed(),
        failed_at: now,
      }));
      await db.insertInto('failed_requests').values(rows).execute();

      const ofProject = db.selectFrom('failed_requests').where('project_id', '=', projectId);
      const newest = ofProject.select('id').orderBy('failed_at', 'desc').limit(KEPT_ROWS);
      await db
        .deleteFrom('failed_requests')
        .where('project_id', '=', projectId)
        .where('id', 'not in', newest)
        .execute();

      const { count } = await ofProject
        .select(({ fn }) => fn.sum<number>('count').as('count'))
        .where('deployment_id', '=', deploymentId)
        .where('service', '=', service)
        .where('failed_at', '>', fromNow(-WINDOW_MS))
        .executeTakeFirstOrThrow();
      if (count < JUMP.failures || failures < requests * JUMP.share) return;
      const detail = `${Math.round((100 * failures) / requests)}% of recent requests got a 5xx status`;
      await noteTrouble(tx, where, { kind: 'server_errors', detail, output: '' });
    });
  }
}
