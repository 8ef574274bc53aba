import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Logger } from 'pino';
import { ShiponceError } from '../../errors/error.js';
import type { Runtime, Work } from '../runtime.js';
import { packFolder, unpackFolder } from './archives.js';
import { buildInFolder } from './build.js';
import { withCommands } from './commands.js';
import { createCopying } from './copying.js';
import { createDependencyCache } from './dependency-cache.js';
import { environmentOf } from './environment.js';
import { discard, emptyTrash, foldersIn } from './folders.js';
import { createInstances } from './instances.js';
import { createKeptFiles } from './kept-files.js';
import { createProcessPostgres } from './postgres.js';
import { withPeers } from './private-services.js';
import { endStrays, sweep } from './sweep.js';
import { snapshotVolume } from './volumes.js';

interface ProcessRuntimeDeps {
  config: { dataDir: string };
  scope: string;
  logger: Logger;
}

/** Runs builds and apps as processes of the server's own user, with no isolation. */
export function createProcessRuntime({ config, scope, logger }: ProcessRuntimeDeps): Runtime {
  const folders = foldersIn(config.dataDir);
  const cache = createDependencyCache(folders, logger);
  const { instancesOf, ...instances } = createInstances(folders, logger);
  const { files, enter, runIn } = createKeptFiles(folders, instancesOf);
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

  return {
    name: 'process',
    scope,
    files,
    postgres: createProcessPostgres(config.dataDir),

    artifacts: {
      async build(job, recipe) {
        if (recipe.type === 'dockerfile') throw dockerRequired();
        if (recipe.type === 'image') throw dockerRequired(recipe.image);
        requireAdmin(job);
        return buildInFolder(folders, cache, job, recipe);
      },
      has: async (artifact) => existsSync(releaseOf(artifact)),
      async sweep(inUse) {
        await sweep(folders, inUse);
        freeSpace();
      },
      export: async (artifact) => packFolder(existingRelease(artifact)),
      import: (artifact, tar) => unpackFolder(folders, releaseOf(artifact), tar),
    },

    running: {
      ...instances,
      async start(spec) {
        requireAdmin(spec);
        await enter(spec, (release) => instances.start(spec, release));
      },
      async run(execution, command) {
        if (!command) throw new ShiponceError('start_failed', 'This service has no command. Publish it again.');
        requireAdmin(execution);
        const env = await withPeers(folders, execution, environmentOf(folders, execution, command));
        return runIn(execution, (release) =>
          withCommands(folders, execution, (run) => run(command.argv, join(release, command.cwd), env)),
        );
      },
      endStrays: (work) => endStrays(folders, work),
    },

    copying: createCopying(folders, instances),

    volumes: {
      async remove({ id }) {
        await discard(folders, join(folders.volumes, basename(id)));
        freeSpace();
      },
      async export({ id, projectId }) {
        const writers = (await instances.list()).filter((instance) => instance.projectId === projectId);
        return snapshotVolume(
          folders,
          id,
          writers.map(({ name }) => name),
        );
      },
      import: ({ id }, tar) => unpackFolder(folders, join(folders.volumes, basename(id)), tar),
    },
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

function dockerRequired(image?: string): ShiponceError {
  const message =
    `This app ${image ? `runs the image ${image}` : 'has a Dockerfile'}, and this server runs without a Docker engine. ` +
    'Install Docker Engine (https://docs.docker.com/engine/install/) and restart the server with SHIPONCE_RUNTIME=docker.';
  const instead = ' If it is a Node app or a static site, you can instead set "dockerfile": false in shiponce.json.';
  return new ShiponceError('docker_required', image ? message : message + instead);
}
