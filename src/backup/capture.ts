import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { WITH_DATA } from '../data/snapshots/daily.js';
import type { Database } from '../database/database.js';
import { PRESENT_SCHEMA, schemaOf } from '../database/migrate.js';
import type { VolumeRow } from '../database/tables/releases.js';
import { inParallel } from '../files/in-parallel.js';
import { takingTurns } from '../runtimes/turns.js';
import { BlobMissing, type BlobStore, keyOf } from '../sources/stores/store.js';
import type { AddItem } from './archive.js';
import { readSnapshot, snapshotWithArtifacts } from './artifacts.js';
import {
  BLOBS,
  CONTENTS,
  type Contents,
  DATABASE,
  FIRST_FORMAT,
  FORMAT,
  HEADER,
  thisPlatform,
  VOLUMES,
} from './format.js';
import { addProjectData } from './project-data.js';
import type { Subject } from './subject.js';

/** Small blobs are fetched ahead of their turn, as a bucket takes a while to answer each request. */
const FETCHES_AT_ONCE = 16;
const SMALL_BYTES = 2 ** 20;

export interface Capturing {
  add: AddItem;
  /** A private folder for the database's copy. */
  scratch: string;
  liveOnly?: boolean;
  signal: AbortSignal;
}

/** Adds every item of a backup. The caller keeps blobs from being collected meanwhile. */
export async function capture(subject: Subject, capturing: Capturing): Promise<Contents> {
  const { add, scratch } = capturing;
  const hasSnapshots = (await schemaOf(subject.database)) === PRESENT_SCHEMA;
  await add(HEADER, [JSON.stringify({ format: hasSnapshots ? FORMAT : FIRST_FORMAT })]);
  const path = join(scratch, DATABASE);
  const { takenAt, artifacts, gaps } = await snapshotWithArtifacts(subject, path, capturing);

  const { projects, wanted, withApps, stored } = await readSnapshot(path, readIndex);
  await add(DATABASE, createReadStream(path));

  const volumes: string[] = [];
  const data: Contents['data'] = {};
  async function noteAbsence({ projectId, name, live_id }: (typeof withApps)[number]): Promise<void> {
    if (live_id && (await stillExists(subject.database, projectId)))
      gaps.push(`The volume of ${name} is not where this runtime can read it.`);
  }
  for (const project of hasSnapshots ? withApps : []) {
    const added = await addProjectData(await subject.keeping(), project.projectId, add, capturing.signal);
    if (!added) continue;
    data[project.projectId] = added;
    volumes.push(...(JSON.parse(added.present.volumes) as VolumeRow[]).map(({ id }) => id));
    if (added.present.foundNone) await noteAbsence(project);
  }
  for (const volume of hasSnapshots ? [] : wanted) {
    const tar = await (await subject.runtime()).volumes.export(volume);
    if (tar) {
      await add(VOLUMES + volume.id, tar);
      volumes.push(volume.id);
    } else await noteAbsence(volume);
  }

  const missing = await addBlobs(subject.blobs, stored, add);
  if (missing.length > 0) gaps.push(`The blob store lacks ${missing.length} of its files, such as ${missing[0]}.`);

  const hasApps = volumes.length + Object.keys({ ...artifacts, ...data }).length > 0;
  const contents: Contents = {
    takenAt,
    keys: subject.keys,
    runtime: hasApps ? (await subject.runtime()).name : undefined,
    platform: thisPlatform(),
    projects: projects.length,
    blobs: stored.length - missing.length,
    artifacts,
    volumes,
    data,
    gaps,
  };
  await add(CONTENTS, [JSON.stringify(contents)]);
  return contents;
}

async function readIndex({ db }: Database) {
  const projects = await db.selectFrom('projects').select('id').where('deleted_at', 'is', null).execute();
  const wanted = await db
    .selectFrom('volumes as v')
    .innerJoin('projects as p', 'p.id', 'v.project_id')
    .select(['v.id', 'p.id as projectId', 'p.name', 'p.live_id'])
    .where('p.deleted_at', 'is', null)
    .execute();
  const built = db.selectFrom('artifacts').select('project_id').where('runtime', 'is not', null);
  const withApps = await db
    .selectFrom('projects')
    .select(['id as projectId', 'name', 'live_id'])
    .where('deleted_at', 'is', null)
    .where((eb) =>
      eb.or([
        eb('id', 'in', built),
        eb('id', 'in', WITH_DATA),
        eb('id', 'in', db.selectFrom('snapshots').select('project_id')),
      ]),
    )
    .execute();
  const blobs = await db
    .selectFrom('source_blobs')
    .select(['account_id', 'hash', 'size'])
    .where('stored', '=', 1)
    .execute();
  return {
    projects,
    wanted,
    withApps,
    stored: blobs.map(({ account_id, hash, size }) => ({ key: keyOf(account_id, hash), size })),
  };
}

const stillExists = ({ db }: Database, id: string) =>
  db.selectFrom('projects').select('id').where('id', '=', id).where('deleted_at', 'is', null).executeTakeFirst();

/** Returns the keys that the store does not have. */
async function addBlobs(store: BlobStore, blobs: { key: string; size: number }[], add: AddItem): Promise<string[]> {
  const missing: string[] = [];
  const inTurn = takingTurns();
  await inParallel(blobs, FETCHES_AT_ONCE, async ({ key, size }) => {
    try {
      const fetched = size <= SMALL_BYTES ? await (await store.read(key)).toArray() : undefined;
      await inTurn('archive', async () => add(BLOBS + key, fetched ?? (await store.read(key))));
    } catch (error) {
      if (!(error instanceof BlobMissing)) throw error;
      missing.push(key);
    }
  });
  return missing;
}
