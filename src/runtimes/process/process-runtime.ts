import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Logger } from 'pino';
import { ShiponceError } from '../../errors/error.js';
import { releaseCommandFailed } from '../commands.js';
import type { InstanceSpec, Runtime, Work } from '../runtime.js';
import { packFolder, unpackFolder } from './archives.js';
import { attend } from './attended.js';
import { buildInFolder } from './build.js';
import { createDependencyCache } from './dependency-cache.js';
import { discard, emptyTrash, foldersIn } from './folders.js';
import { createInstances } from './instances.js';
import { sweep } from './sweep.js';
import { linkVolume, snapshotVolume } from './volumes.js';

interface ProcessRuntimeDeps {
  config: { dataDir: string };
  scope: string;
  logger: Logger;
}

/** Runs builds and apps as processes of the server's own user, with no isolation. */
export function createProcessRuntime({ config, scope, logger }: ProcessRuntimeDeps): Runtime {
  const folders = foldersIn(config.dataDir);
  const cache = createDependencyCache(folders, logger);
  const instances = createInstances(folders, logger);
  const releaseOf = (artifact: string) => join(folders.releases, basename(artifact));
  let emptying = Promise.resolve();

  function freeSpace(): void {
    emptying = emptying
      .then(() => emptyTrash(folders))
      .catch((error) => logger.warn({ err: error }, 'Could not empty the trash folder'));
  }

  function existingRelease(artifact: string): string {
    if (existsSync(releaseOf(artifact))) return releaseOf(artifact);
    throw new ShiponceError('start_failed', "This release's files are not in the data folder. Publish it again.");
  }

  async function prepare(spec: InstanceSpec): Promise<string> {
    requireAdmin(spec);
    const release = existingRelease(spec.release.artifact);
    await linkVolume(folders, spec, release);
    return release;
  }

  return {
    ...instances,
    name: 'process',
    scope,

    async build(job, plan) {
      if (plan.type === 'dockerfile') throw dockerRequired();
      requireAdmin(job);
      return buildInFolder(folders, cache, job, plan);
    },

    async run(spec, command) {
      const release = await prepare(spec);
      const exit = await attend(folders, spec, (run) => run(command, release));
      if (exit) throw releaseCommandFailed(command, exit);
    },

    start: async (spec) => instances.start(spec, await prepare(spec)),

    async sweep(inUse) {
      await sweep(folders, inUse);
      freeSpace();
    },

    async removeVolume(projectId) {
      await discard(folders, join(folders.volumes, projectId));
      freeSpace();
    },

    async exportVolume(projectId) {
      const writers = (await instances.list()).filter((instance) => instance.projectId === projectId);
      return snapshotVolume(
        folders,
        projectId,
        writers.map(({ name }) => name),
      );
    },

    importVolume: (projectId, tar) => unpackFolder(folders, join(folders.volumes, basename(projectId)), tar),
    exportArtifact: async (artifact) => packFolder(existingRelease(artifact)),
    importArtifact: (artifact, tar) => unpackFolder(folders, releaseOf(artifact), tar),
  };
}

function requireAdmin({ trust }: Work): void {
  if (trust === 'admin-token') return;
  throw new ShiponceError(
    'isolation_unavailable',
    'This app needs a build or a server, and this Shiponce server uses the process runtime, where code can read ' +
      'all that the server can. So it runs code only for admin tokens. Publish files that are already built, or ask ' +
      'the admin to install Docker and set SHIPONCE_RUNTIME=docker.',
  );
}

function dockerRequired(): ShiponceError {
  return new ShiponceError(
    'docker_required',
    'This app has a Dockerfile, and this server runs without a Docker engine. Install Docker Engine ' +
      '(https://docs.docker.com/engine/install/) and restart the server with SHIPONCE_RUNTIME=docker. ' +
      'If it is a Node app or a static site, you can instead set "dockerfile": false in shiponce.json.',
  );
}
