import type { ImageInspectInfo } from 'dockerode';
import type { Command } from '../../contract/release.js';
import { CAPABILITIES, CPU_PERIOD, LOG_LIMITS, limitsOf } from '../docker/containers.js';
import type { Engine } from '../docker/engine.js';
import { healthCheckOf } from '../docker/health-check.js';
import { mountsOf } from '../docker/kept-files.js';
import { launchOf, type Purpose } from '../docker/launch.js';
import { mountOf } from '../docker/volumes.js';
import { hostsOf } from '../peers.js';
import type { InstanceSpec } from '../runtime.js';

export const SECOND = 1e9;
/** Swarm fixes it when the service is made. */
export const GRACE_SECONDS = 10;

interface Placed {
  image: ImageInspectInfo;
  /** Its name in the registry. */
  imageName: string;
  withoutShell: boolean;
  purpose: Purpose;
  network: string;
  /** The project's own network, if it has private services. */
  overlay?: string;
  /** The cores of the smallest node, as Swarm refuses a limit above a node's. */
  cpus: number;
}

/** A release's container in Swarm's terms, confined as under `docker`. */
export function taskTemplate(engine: Engine, spec: InstanceSpec, command: Command | undefined, placed: Placed) {
  const { argv, cwd, env, port } = launchOf(placed.image, spec, command, placed.purpose, placed.withoutShell);
  const { memory, cpuQuota, processes } = limitsOf(engine, 'app');
  const isInstance = placed.purpose === 'instance';
  const Aliases = isInstance ? hostsOf(spec.service) : [];
  const template = {
    ContainerSpec: {
      Image: placed.imageName,
      Command: argv,
      Dir: cwd,
      Env: env.map(literal),
      Init: true,
      CapabilityDrop: ['ALL'],
      CapabilityAdd: CAPABILITIES.map((name) => `CAP_${name}`),
      Privileges: { NoNewPrivileges: true },
      Healthcheck: healthCheckOf(engine, spec.service, placed.purpose),
      StopGracePeriod: (isInstance ? GRACE_SECONDS : 1) * SECOND,
      Mounts: mountsOf(spec.kept).map(({ id, path }) => mountOf(engine, id, literal(path))),
    },
    Resources: {
      Limits: {
        MemoryBytes: memory,
        NanoCPUs: Math.round(Math.min(cpuQuota / CPU_PERIOD, placed.cpus) * 1e9),
        Pids: processes,
      },
    },
    LogDriver: { Name: 'json-file', Options: LOG_LIMITS },
    Networks: [{ Target: placed.network }, ...(placed.overlay ? [{ Target: placed.overlay, Aliases }] : [])],
  };
  return { template, port };
}

/** Swarm reads env values and mount paths as Go templates. */
const literal = (text: string) => text.replaceAll('{', '{{"{"}}');
