import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import { isLoopback } from '../config/loopback.js';
import { ShiponceError } from '../errors/error.js';
import { ifAbsent } from '../errors/if-absent.js';
import { openDocker, reasonOf } from './docker/engine.js';
import { createProcessRuntime } from './process/process-runtime.js';
import type { Runtime } from './runtime.js';

const ANSWER_WITHIN_MS = 20_000;

export interface RuntimeChoice {
  config: Config;
  installationId: string;
  dataDirId: string;
  logger: Logger;
}

interface EngineInfo {
  ID: string;
  Swarm?: { ControlAvailable?: boolean; Cluster?: { ID: string } };
}

/** The runtime that the settings ask for. `auto` never trades isolation for `process` where that would be a surprise. */
export async function chooseRuntime({ config, installationId, dataDirId, logger }: RuntimeChoice): Promise<Runtime> {
  const processRuntime = () => createProcessRuntime({ config, scope: dataDirId, logger });
  if (config.runtime === 'process') return processRuntime();

  const answer = await askEngine();
  const engineOf = async () => ({ docker: answer.docker ?? (await openDocker()), installationId, config, logger });
  if (config.runtime === 'swarm') {
    const { createSwarmRuntime } = await import('./swarm/swarm-runtime.js');
    const scope = swarmScope(config, answer);
    return createSwarmRuntime(await engineOf(), scope);
  }

  const record = join(config.dataDir, 'docker-engine');
  const usedBefore = await readFile(record, 'utf8').catch(ifAbsent);
  const scope = answer.info?.ID ?? usedBefore;
  if (scope !== undefined) {
    if (!answer.info)
      logger.warn(
        `${answer.fault} Until it does, only static sites work. This data folder has used Docker, so it runs code without it only if SHIPONCE_RUNTIME=process.`,
      );
    if (scope !== usedBefore) await mkdir(config.dataDir, { recursive: true }).then(() => writeFile(record, scope));
    const { createDockerRuntime } = await import('./docker/docker-runtime.js');
    return createDockerRuntime(await engineOf(), scope);
  }
  if (config.runtime === 'docker')
    throw new ShiponceError('cannot_start', `SHIPONCE_RUNTIME is docker. ${answer.fault}`);
  if (answer.tried) logger.warn(answer.fault);
  return isLoopback(config.apiHost) && isLoopback(config.gatewayHost)
    ? processRuntime()
    : withoutCode(processRuntime(), logger);
}

async function askEngine(): Promise<{ docker?: Docker; info?: EngineInfo; fault?: string; tried?: true }> {
  const sockets = ['/var/run/docker.sock', join(homedir(), '.docker/run/docker.sock'), '//./pipe/docker_engine'];
  const { DOCKER_HOST = '' } = process.env;
  const named = /^unix:\/\/(.+)/.exec(DOCKER_HOST)?.[1];
  if (!(named ? existsSync(named) : DOCKER_HOST || sockets.some((socket) => existsSync(socket)))) {
    return {
      fault: `No Docker engine answers at ${DOCKER_HOST || sockets[0]}. Install or start Docker, or set DOCKER_HOST.`,
    };
  }
  try {
    const docker = await openDocker();
    const info = docker.info.bind(docker) as (options: object) => Promise<EngineInfo>;
    return { docker, info: await info({ abortSignal: AbortSignal.timeout(ANSWER_WITHIN_MS) }) };
  } catch (error) {
    return {
      tried: true,
      fault: error instanceof ShiponceError ? error.message : `The Docker engine does not answer (${reasonOf(error)}).`,
    };
  }
}

function swarmScope(config: Config, { info, fault }: { info?: EngineInfo; fault?: string }): string {
  const cannot = (cause?: string) => new ShiponceError('cannot_start', `SHIPONCE_RUNTIME is swarm. ${cause}`);
  if (!config.registry)
    throw cannot('Set SHIPONCE_REGISTRY to the host:port of an image registry that every node can reach.');
  if (!info) throw cannot(fault);
  if (info.Swarm?.ControlAvailable && info.Swarm.Cluster) return info.Swarm.Cluster.ID;
  throw cannot('The Docker engine is not a Swarm manager. Run `docker swarm init`, or point DOCKER_HOST at a manager.');
}

/** For a server that others can reach and that has no engine: static sites work, and code is refused. */
function withoutCode(runtime: Runtime, logger: Logger): Runtime {
  const advice =
    'The server listens beyond this machine and has no Docker engine, so it runs no code. Install Docker Engine and restart it, or set SHIPONCE_RUNTIME=process to run code with no isolation. Files that are already built can be published.';
  logger.warn(advice);
  const refuse = () => Promise.reject(new ShiponceError('isolation_unavailable', advice));
  return {
    ...runtime,
    artifacts: {
      ...runtime.artifacts,
      // For the other recipes, the process runtime's own refusal says how to get Docker.
      build: (job, recipe) =>
        ['dockerfile', 'image'].includes(recipe.type) ? runtime.artifacts.build(job, recipe) : refuse(),
    },
    running: { ...runtime.running, run: refuse, start: refuse },
  };
}
