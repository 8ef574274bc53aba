import { createReadStream } from 'node:fs';
import { rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Config } from '../config/config.js';
import { inParallel } from '../files/in-parallel.js';
import type { Runtime, Volume } from '../runtimes/runtime.js';
import { type NewBlob, openBlobStore } from '../sources/blob-store.js';
import { FILES_AT_ONCE } from '../sources/stores/local-files.js';
import { readArchive } from './archive.js';
import { runtimeOf } from './existing.js';
import { BLOBS, type Contents, thisPlatform, VOLUMES } from './format.js';

const BATCH_FILES = 2000;
const BATCH_BYTES = 256 * 2 ** 20;

export interface Restoring {
  config: Config;
  contents: Contents;
  installationId: string;
  /** All that the backup's database knows of. */
  volumes: Volume[];
  scratch: string;
  /** Keeps the bucket's objects and the volumes that outlived the old server, rather than refusing. */
  reuse?: boolean;
  signal: AbortSignal;
  /** Takes the steps that remove what was written outside the data folder. */
  undo: (() => Promise<unknown>)[];
}

/** Puts a verified backup's blobs, built apps and volumes in place, and returns what the operator should know. */
export async function unpack(file: string, restoring: Restoring): Promise<string[]> {
  const { contents, signal, undo } = restoring;
  const blobs = await blobWriter(restoring);
  const runtime = contents.runtime ? await idleRuntime(restoring) : undefined;
  const volumes = runtime ? await absentVolumes(runtime, restoring) : [];
  const sameRuntime = runtime?.name === contents.runtime;

  for await (const { name, content } of readArchive(file, signal)) {
    const artifact = contents.artifacts[name];
    const volume = volumes.find(({ id }) => name === VOLUMES + id);
    if (name.startsWith(BLOBS)) {
      await blobs.add(name.slice(BLOBS.length), content);
    } else if (artifact && sameRuntime) {
      await runtime?.artifacts.import(artifact, content);
    } else if (runtime && volume) {
      undo.push(() => runtime.volumes.remove(volume));
      await runtime.volumes.import(volume, content);
    }
  }
  await blobs.flush();

  const reused = contents.volumes.length - volumes.length;
  return [
    reused > 0 && `Volumes that were already here and are left as they are: ${reused}.`,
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

async function idleRuntime({ config, contents, installationId }: Restoring): Promise<Runtime> {
  const runtime = await runtimeOf(config, installationId);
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
  return runtime;
}

async function absentVolumes(runtime: Runtime, { contents, volumes, reuse }: Restoring): Promise<Volume[]> {
  const absent: Volume[] = [];
  for (const volume of volumes.filter(({ id }) => contents.volumes.includes(id))) {
    const present = await runtime.volumes.export(volume);
    if (!present) {
      absent.push(volume);
      continue;
    }
    // An export cleans up after itself only once it has been read from.
    for await (const _ of present) break;
    if (!reuse)
      throw new Error(
        `The volume of project ${volume.projectId} is already here. Remove it, or add --reuse to keep it.`,
      );
  }
  return absent;
}
