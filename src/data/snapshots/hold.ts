import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Config } from '../../config/config.js';
import type { Database, Queries } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import { LeaseLost, withLease } from '../../database/lease.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { lockProject } from '../../projects/rows.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { AppDatabases } from '../postgres/app-databases.js';

const LEASE_MS = 20_000;
const RETRY_MS = 50;

/** What snapshots are taken and restored with. */
export interface Keeping {
  config: Config;
  database: Database;
  runtime: Runtime;
  databases: AppDatabases;
  /** An orchestrator's name. With it, what its dead predecessor held is free at once. */
  owner?: string;
}

/** One process's turn at a project's snapshots. */
export interface Hold {
  projectId: string;
  /** Aborts when the caller's does, or the turn is lost. */
  signal: AbortSignal;
  /** Runs a transaction under the project's lock, which commits only while the turn lasts. */
  write<T>(work: (tx: Queries, project: ProjectRow) => Promise<T>): Promise<T>;
}

const thisProcess = newId('');

/** Waits for the project's turn, and keeps it during the work. */
export async function holdingData<T>(
  { database, owner = '' }: Keeping,
  projectId: string,
  signal: AbortSignal,
  work: (hold: Hold) => Promise<T>,
): Promise<T> {
  const { db, now, fromNow } = database;
  const holder = `${owner} ${thisProcess} ${newId('')}`;
  const startsWith = (text: string) => sql<boolean>`substr(holder, 1, ${sql.lit(text.length)}) = ${text}`;
  const isPredecessors = owner
    ? sql<boolean>`(${startsWith(`${owner} `)} and not ${startsWith(`${owner} ${thisProcess} `)})`
    : sql<boolean>`1 = 0`;
  const ofProject = (queries: Queries) => queries.db.updateTable('project_data').where('project_id', '=', projectId);
  const extend = async (queries: Queries) =>
    (
      await ofProject(queries)
        .set({ held_until: fromNow(LEASE_MS) })
        .where('holder', '=', holder)
        .executeTakeFirstOrThrow()
    ).numUpdatedRows > 0;

  await ensureDataRow(database, projectId);
  const take = ofProject(database)
    .set({ holder, held_until: fromNow(LEASE_MS) })
    .where((eb) => eb.or([eb('holder', 'is', null), eb('held_until', '<', now), isPredecessors]));
  let takenAt = performance.now();
  while (!(await take.executeTakeFirstOrThrow()).numUpdatedRows) {
    await delay(RETRY_MS, undefined, { signal });
    takenAt = performance.now();
  }

  const write: Hold['write'] = (change) =>
    database.transaction(async (tx) => {
      const project = await lockProject(tx, projectId);
      if (!project || !(await extend(tx))) throw new LeaseLost();
      return change(tx, project);
    });
  try {
    return await withLease({ lengthMs: LEASE_MS, takenAt, renew: () => extend(database) }, (lost) =>
      work({ projectId, signal: AbortSignal.any([signal, lost]), write }),
    );
  } finally {
    await db
      .updateTable('project_data')
      .set({ holder: null, held_until: now })
      .where('project_id', '=', projectId)
      .where('holder', '=', holder)
      .execute();
  }
}

export async function ensureDataRow({ db }: Queries, projectId: string): Promise<void> {
  await db
    .insertInto('project_data')
    .values({ project_id: projectId })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export const readDataRow = ({ db }: Queries, projectId: string) =>
  db.selectFrom('project_data').selectAll().where('project_id', '=', projectId).executeTakeFirst();

export const updateDataRow = ({ db }: Queries, projectId: string) =>
  db.updateTable('project_data').where('project_id', '=', projectId);

/** Defined while the project's data may be half replaced. */
export const readRestore = ({ db }: Queries, projectId: string) =>
  db.selectFrom('restores').selectAll().where('project_id', '=', projectId).executeTakeFirst();
