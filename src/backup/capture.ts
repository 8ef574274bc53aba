import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Database } from '../database/database.js';
import { inParallel } from '../files/in-parallel.js';
import { BlobMissing, type BlobStore, keyOf } from '../sources/stores/store.js';
import type { AddItem } from './archive.js';
import { readSnapshot, snapshotWithArtifacts } from './artifacts.js';
import { BLOBS, CONTENTS, type Contents, DATABASE, FORMAT, HEADER, thisPlatform, VOLUMES } from './format.js';
import type { Subject } from './subject.js';

/** Small blobs are fetched ahead of their turn, as a bucket takes a while to answer each request. */
const FETCHES_AT_ONCE = 16;
const SMALL_BYTES = 2 ** 20;

export interface Capturing {
  add: AddItem;
  /** A private folder for the database's copy. */
  scratch: string;
  liveOnly?: boolean;
}

/** Adds every item of a backup. The caller keeps blobs from being collected meanwhile. */
export async function capture(subject: Subject, capturing: Capturing): Promise<Contents> {
  const { add, scratch } = capturing;
  await add(HEADER, [JSON.stringify({ format: FORMAT })]);
  const path = join(scratch, DATABASE);
  const { takenAt, artifacts, gaps } = await snapshotWithArtifacts(subject, path, capturing);

  const { projects, wanted, stored } = await readSnapshot(path, readIndex);
  await add(DATABASE, createReadStream(path));

  const volumes: string[] = [];
  for (const { id, projectId, name, live_id } of wanted) {
    const tar = await (await subject.runtime()).volumes.export({ id, projectId });
    if (tar) {
      await add(VOLUMES + id, tar);
      volumes.push(id);
    } else if (live_id && (await stillExists(subject.database, projectId))) {
      gaps.push(`The volume of ${name} is not where this runtime can read it.`);
    }
  }

  const missing = await addBlobs(subject.blobs, stored, add);
  if (missing.length > 0) gaps.push(`The blob store lacks ${missing.length} of its files, such as ${missing[0]}.`);

  const hasApps = volumes.length + Object.keys(artifacts).length > 0;
  const contents: Contents = {
    takenAt,
    keys: subject.keys,
    runtime: hasApps ? (await subject.runtime()).name : undefined,
    platform: thisPlatform(),
    projects: projects.length,
    blobs: stored.length - missing.length,
    artifacts,
    volumes,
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
  const blobs = await db
    .selectFrom('source_blobs')
    .select(['account_id', 'hash', 'size'])
    .where('stored', '=', 1)
    .execute();
  return {
    projects,
    wanted,
    stored: blobs.map(({ account_id, hash, size }) => ({ key: keyOf(account_id, hash), size })),
  };
}

const stillExists = ({ db }: Database, id: string) =>
  db.selectFrom('projects').select('id').where('id', '=', id).where('deleted_at', 'is', null).executeTakeFirst();

/** Returns the keys that the store does not have. */
async function addBlobs(store: BlobStore, blobs: { key: string; size: number }[], add: AddItem): Promise<string[]> {
  const missing: string[] = [];
  const inTurn = pLimit(1);
  await inParallel(blobs, FETCHES_AT_ONCE, async ({ key, size }) => {
    try {
      const fetched = size <= SMALL_BYTES ? await (await store.read(key)).toArray() : undefined;
      await inTurn(async () => add(BLOBS + key, fetched ?? (await store.read(key))));
    } catch (error) {
      if (!(error instanceof BlobMissing)) throw error;
      missing.push(key);
    }
  });
  return missing;
}
