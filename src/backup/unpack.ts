import { createReadStream } from 'node:fs';
import { rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Config } from '../config/config.js';
import type { Keeping } from '../data/snapshots/hold.js';
import { storeOf } from '../data/snapshots/store.js';
import type { Database } from '../database/database.js';
import { inParallel } from '../files/in-parallel.js';
import type { Runtime, Volume } from '../runtimes/runtime.js';
import { type NewBlob, openBlobStore } from '../sources/blob-store.js';
import { FILES_AT_ONCE } from '../sources/stores/local-files.js';
import { readArchive } from './archive.js';
import { BLOBS, type Contents, SNAPSHOTS, thisPlatform, VOLUMES } from './format.js';
import { restoreProjectData } from './project-data.js';
import { keepingOf } from './subject.js';

const BATCH_FILES = 2000;
const BATCH_BYTES = 256 * 2 ** 20;

export interface Restoring {
  config: Config;
  contents: Contents;
  installationId: string;
  /** The backup's, which is not yet the installation's. */
  database: Database;
  /** The text of a key file, for an encrypted backup. */
  keys?: string;
  scratch: string;
  /** Keeps the bucket's objects, the volumes and the databases that outlived the old server, rather than refusing. */
  reuse?: boolean;
  signal: AbortSignal;
  /** Takes the steps that remove what was written outside the data folder. */
  undo: (() => Promise<unknown>)[];
}

/** Puts a verified backup's blobs, built apps and data in place, and returns what the operator should know. */
export async function unpack(file: string, restoring: Restoring): Promise<string[]> {
  const { config, contents, database, installationId } = restoring;
  const { secretKey } = contents.keys;
  const keeping = contents.runtime ? await keepingOf(config, database, { installationId, secretKey }) : undefined;
  try {
    return await unpackWith(keeping, file, restoring);
  } finally {
    await keeping?.databases.close();
  }
}

async function unpackWith(keeping: Keeping | undefined, file: string, restoring: Restoring): Promise<string[]> {
  const { contents, signal, undo } = restoring;
  const blobs = await blobWriter(restoring);
  const runtime = keeping?.runtime;
  if (runtime) await requireIdle(runtime, restoring);
  const volumes = await volumesIn(restoring);
  const here = runtime ? await volumesHere(runtime, volumes, restoring) : new Set<string>();
  const databasesKept = keeping ? await databasesHere(keeping, restoring) : new Set<string>();
  const absent = volumes.filter(({ id }) => !here.has(id));
  const stores = Object.keys(contents.data).map(storeOf);
  if (runtime) for (const volume of [...absent, ...stores]) undo.push(() => runtime.volumes.remove(volume));
  const sameRuntime = runtime?.name === contents.runtime;

  for await (const { name, content } of readArchive(file, signal, restoring.keys)) {
    const artifact = contents.artifacts[name];
    if (name.startsWith(BLOBS)) {
      await blobs.add(name.slice(BLOBS.length), content);
    } else if (artifact && sameRuntime) {
      await runtime?.artifacts.import(artifact, content);
    } else {
      const volume =
        absent.find(({ id }) => name === VOLUMES + id) ??
        stores.find(({ projectId }) => name === SNAPSHOTS + projectId);
      if (volume) await runtime?.volumes.import(volume, content);
    }
  }
  await blobs.flush();
  if (keeping) await restoreData(keeping, { volumes: here, databases: databasesKept }, restoring);

  return [
    here.size > 0 && `Volumes that were already here and are left as they are: ${here.size}.`,
    databasesKept.size > 0 && `Databases that were already here and are left as they are: ${databasesKept.size}.`,
    !sameRuntime &&
      `The apps were built for ${contents.runtime}. Those without a volume are built again at the start; publish the others.`,
    runtime &&
      contents.platform !== thisPlatform() &&
      `The apps were built on ${contents.platform}. Publish those that do not start here again, with --force.`,
  ].filter((note) => typeof note === 'string');
}

/** Gathers blobs on disk, since a store takes many at once far faster. */
async function blobWriter({ config, scratch, reuse, undo }: Restoring) {
  const store = await openBlobStore(config);
  const present = new Set<string>();
  for await (const { key } of store.list()) {
    // Two servers on one bucket would collect each other's files.
    if (!reuse) {
      throw new Error(
        "The bucket holds a server's files. Set another SHIPONCE_S3_PREFIX, or add --reuse if that server is gone for good.",
      );
    }
    present.add(key);
  }
  const written: string[] = [];
  undo.push(() => inParallel(written, FILES_AT_ONCE, (key) => store.remove(key)));

  const batch: (NewBlob & { path: string })[] = [];
  let bytes = 0;
  async function flush() {
    const blobs = batch.splice(0);
    bytes = 0;
    written.push(...blobs.map(({ key }) => key));
    await store.write(blobs);
    await inParallel(blobs, FILES_AT_ONCE, ({ path }) => rm(path));
  }
  async function add(key: string, content: Readable) {
    if (present.has(key)) return;
    const path = join(scratch, `blob-${batch.length}`);
    await writeFile(path, content);
    const { size } = await stat(path);
    batch.push({ key, size, path, open: () => createReadStream(path) });
    bytes += size;
    if (batch.length >= BATCH_FILES || bytes >= BATCH_BYTES) await flush();
  }
  return { add, flush };
}

async function requireIdle(runtime: Runtime, { config, contents }: Restoring): Promise<void> {
  if (config.runtime === 'auto' && runtime.name !== contents.runtime) {
    throw new Error(
      `The apps ran on ${contents.runtime}, and this machine would use ${runtime.name}. Set SHIPONCE_RUNTIME to the one that you want.`,
    );
  }
  const running = (await runtime.running.list()).find((instance) => instance.running);
  if (running) {
    throw new Error(
      `This engine runs the apps of the server that was backed up, such as ${running.name}. Stop them, or use another engine.`,
    );
  }
}

async function volumesIn({ contents, database }: Restoring): Promise<Volume[]> {
  const rows = await database.db.selectFrom('volumes').select(['id', 'project_id as projectId']).execute();
  return rows.filter(({ id }) => contents.volumes.includes(id));
}

async function volumesHere(runtime: Runtime, volumes: Volume[], { reuse }: Restoring): Promise<Set<string>> {
  const here = new Set<string>();
  for (const volume of volumes) {
    const present = await runtime.volumes.export(volume);
    if (!present) continue;
    // An export cleans up after itself only once it has been read from.
    for await (const _ of present) break;
    if (!reuse)
      throw new Error(
        `The volume of project ${volume.projectId} is already here. Remove it, or add --reuse to keep it.`,
      );
    here.add(volume.id);
  }
  return here;
}

/** The projects whose databases the cluster has. The server that was backed up may well be using them. */
async function databasesHere({ databases }: Keeping, { contents, reuse }: Restoring): Promise<Set<string>> {
  const here = new Set<string>();
  for (const [projectId, { present }] of Object.entries(contents.data)) {
    if (!present.has_database || (await databases.sizeOf(projectId)) === undefined) continue;
    if (!reuse) {
      throw new Error(
        `The apps' cluster already has the database of project ${projectId}. Use another cluster, or add --reuse to keep it.`,
      );
    }
    here.add(projectId);
  }
  return here;
}

async function restoreData(
  keeping: Keeping,
  here: Record<'volumes' | 'databases', Set<string>>,
  { contents, signal }: Restoring,
): Promise<void> {
  const loaded: string[] = [];
  try {
    for (const [projectId, data] of Object.entries(contents.data)) {
      const leave = { volumes: here.volumes, database: here.databases.has(projectId) };
      if (data.present.has_database && !leave.database) loaded.push(projectId);
      await restoreProjectData(keeping, projectId, data, { leave, signal });
    }
  } catch (error) {
    for (const projectId of loaded) await keeping.databases.remove(projectId).catch(() => {});
    throw error;
  }
}
