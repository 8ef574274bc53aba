import type { Logger } from 'pino';
import type { Database, Queries } from '../../database/database.js';
import type { WriterRow } from '../../database/tables/files.js';
import type { Release, ReleasedService } from '../../releases/release.js';
import type { Kept } from '../../runtimes/files/kept-files.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { ownerOf } from '../volumes.js';

export interface Keeping {
  database: Database;
  runtime: Runtime;
  logger?: Logger;
}

/** A service of a release, with what decides which volumes are its. */
export interface Tenant {
  projectId: string;
  artifact: string;
  service: Omit<ReleasedService, 'artifact'>;
  /** Of each service of the release that runs code: its owner, and its folder in the artifact. */
  owners: { owner: string; cwd: string }[];
}

/** An instance or a run, as one who writes files. */
export interface Writer extends Tenant {
  name: string;
  kept: Kept[];
  copied: string[];
  builtAt?: number;
  startedAt: number;
  /** Null until it is ready. */
  readyAt: number | null;
}

/** Files are stamped by a clock that lags by up to this much. */
export const FILE_CLOCK_MS = 10;

export function tenantOf(projectId: string, release: Release, { artifact, ...service }: ReleasedService): Tenant {
  const owners = release.services
    .filter(({ site }) => !site)
    .map((each) => ({ owner: ownerOf(each), cwd: each.start?.cwd ?? '' }));
  return { projectId, artifact: artifact.location, service, owners };
}

function writerOf(row: WriterRow): Writer {
  const service: Writer['service'] = JSON.parse(row.service);
  const isEarlier = row.built_at !== null;
  // Earlier versions gave a project one volume, under its own id.
  if (isEarlier && typeof service.volume === 'string')
    service.mounts ??= [{ id: row.project_id, path: service.volume }];
  return {
    name: row.name,
    projectId: row.project_id,
    artifact: row.artifact,
    service,
    owners: isEarlier ? [{ owner: ownerOf(service), cwd: service.start?.cwd ?? '' }] : JSON.parse(row.owners),
    kept: JSON.parse(row.kept),
    copied: JSON.parse(row.copied),
    builtAt: row.built_at ?? undefined,
    startedAt: row.started_at,
    readyAt: row.ready_at,
  };
}

/** Oldest first. `isCurrent` is whether a row of `instances` names it. */
export async function writersOf({ db }: Queries, projectId: string) {
  const rows = await db
    .selectFrom('writers as w')
    .leftJoin('instances as i', 'i.name', 'w.name')
    .selectAll('w')
    .select('i.id as instance_id')
    .where('w.project_id', '=', projectId)
    .orderBy('w.started_at')
    .execute();
  return rows.map((row) => ({ ...writerOf(row), isCurrent: row.instance_id !== null }));
}

export async function insertWriter({ db }: Queries, writer: Writer): Promise<void> {
  const row = {
    project_id: writer.projectId,
    artifact: writer.artifact,
    service: JSON.stringify(writer.service),
    owners: JSON.stringify(writer.owners),
    kept: JSON.stringify(writer.kept),
    outdated: 0,
    started_at: writer.startedAt,
    ready_at: null,
  };
  await db
    .insertInto('writers')
    .values({ name: writer.name, ...row })
    .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
    .execute();
}

export const deleteWriter = ({ db }: Queries, name: string) =>
  db.deleteFrom('writers').where('name', '=', name).execute();

export const deleteWriters = ({ db }: Queries, projectId: string) =>
  db.deleteFrom('writers').where('project_id', '=', projectId).execute();

export async function markReady({ db }: Queries, name: string, readyAt: number | null): Promise<void> {
  await db.updateTable('writers').set({ ready_at: readyAt }).where('name', '=', name).execute();
}

/** Has the supervisor start these instances again, with all that their folder keeps. */
export async function markOutdated(database: Database, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await database.db.updateTable('writers').set({ outdated: 1 }).where('name', 'in', names).execute();
  database.announce('instances');
}
