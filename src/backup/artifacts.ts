import { constants } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import type { Database, Queries } from '../database/database.js';
import { PRESENT_SCHEMA, schemaOf } from '../database/migrate.js';
import { openDatabase } from '../database/open.js';
import { messageOf } from '../errors/error.js';
import { type AddItem, ArchiveClosed } from './archive.js';
import { ARTIFACTS } from './format.js';
import type { Subject } from './subject.js';
import { snapshot } from './tables.js';

const MAX_ROUNDS = 20;

/** The item that holds an artifact, or why none does. */
type Copy = { item: string } | { gap: string };

interface Artifact {
  location: string;
  runtime: string | null;
  title: string;
}

/**
 * Writes a snapshot of the database to `path`, and adds the built apps that it refers to.
 *
 * Retention goes on meanwhile, but it removes only what no row refers to. So a copy is whole if a row still refers to
 * it afterwards. If one is not, the next round takes a new snapshot, and has only the newest apps left to copy.
 */
export async function snapshotWithArtifacts(
  subject: Subject,
  path: string,
  { add, liveOnly }: { add: AddItem; liveOnly?: boolean },
) {
  const copies = new Map<string, Copy>();
  let items = 0;

  async function copy({ location, runtime: builtFor, title }: Artifact): Promise<Copy> {
    const runtime = await subject.runtime();
    if (builtFor !== runtime.name) return { gap: `${title} was built for ${builtFor}, and this is ${runtime.name}.` };
    const item = ARTIFACTS + items++;
    try {
      await add(item, await runtime.artifacts.export(location));
      return { item };
    } catch (error) {
      if (error instanceof ArchiveClosed) throw error;
      return { gap: `${title} could not be copied: ${messageOf(error)}` };
    }
  }

  for (let round = 0; round < MAX_ROUNDS; round++) {
    await rm(path, { force: true });
    const takenAt = new Date().toISOString();
    await snapshot(subject.database, path);
    if (liveOnly) await using(path, dropRollbackTargets);
    const wanted = await readSnapshot(path, artifactsOf);
    const fresh = [...wanted.values()].filter(({ location }) => !copies.has(location));
    for (const each of fresh) copies.set(each.location, await copy(each));

    const kept = await artifactsNow(subject.database, `${path}.later`);
    const lost = fresh.filter(({ location }) => !kept.has(location));
    for (const { location } of lost) copies.delete(location);
    if (lost.length > 0) continue;

    const artifacts: Record<string, string> = {};
    const gaps: string[] = [];
    for (const [location, copied] of copies) {
      if (!wanted.has(location)) continue;
      if ('item' in copied) artifacts[copied.item] = location;
      else gaps.push(copied.gap);
    }
    return { takenAt, artifacts, gaps };
  }
  throw new Error(
    'Apps are replaced faster than they can be copied. Raise SHIPONCE_KEEP_RELEASES, or try again later.',
  );
}

/** Opens an SQLite file at the present schema, migrating it if need be. */
export async function using<T>(path: string, work: (database: Database) => Promise<T>): Promise<T> {
  const database = await openDatabase(path);
  return work(database).finally(() => database.close());
}

/** Reads a snapshot at the present schema. One of an older server keeps its own, so that this server can restore it. */
export async function readSnapshot<T>(path: string, read: (database: Database) => Promise<T>): Promise<T> {
  const copy = `${path}.read`;
  await copyFile(path, copy, constants.COPYFILE_FICLONE);
  return using(copy, read).finally(() => rm(copy));
}

async function artifactsNow(database: Database, scratch: string) {
  if ((await schemaOf(database)) === PRESENT_SCHEMA) return artifactsOf(database);
  await snapshot(database, scratch);
  return using(scratch, artifactsOf).finally(() => rm(scratch));
}

/** Those of kept releases. The rest only spare a build, and are built again where they are missing. */
async function artifactsOf({ db }: Queries): Promise<Map<string, Artifact>> {
  const rows = await db
    .selectFrom('deployments as d')
    .innerJoin('projects as p', 'p.id', 'd.project_id')
    .innerJoin('services as s', 's.release_id', 'd.release_id')
    .innerJoin('artifacts as a', 'a.id', 's.artifact_id')
    .select(['p.name', 'd.number', 'a.location', 'a.runtime'])
    .where('a.runtime', 'is not', null)
    .execute();
  return new Map(
    rows.map(({ name, number, ...artifact }) => [
      artifact.location,
      { ...artifact, title: `Deployment ${number} of ${name}` },
    ]),
  );
}

function dropRollbackTargets({ db }: Queries) {
  const built = db
    .selectFrom('services as s')
    .innerJoin('artifacts as a', 'a.id', 's.artifact_id')
    .select('s.release_id')
    .where('a.runtime', 'is not', null);
  return db
    .updateTable('deployments')
    .set({ release_id: null, env: null })
    .where('release_id', 'in', built)
    .where('finished_at', 'is not', null)
    .where('id', 'not in', db.selectFrom('projects').select('live_id').where('live_id', 'is not', null))
    .execute();
}
