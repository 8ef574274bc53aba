import type Docker from 'dockerode';
import { type Engine, ignoring } from '../docker/engine.js';
import { labelledAs, UNLABELLED_PREFIX } from '../docker/names.js';

/** The parts of the engine's Swarm objects that are used here. */
export interface SwarmNode {
  ID: string;
  Version: { Index: number };
  Spec: { Labels?: Record<string, string>; Availability: string };
  Description: { Hostname: string; Platform: { OS: string }; Resources: { NanoCPUs: number } };
  Status: { State: string; Addr: string };
  ManagerStatus?: { Addr: string };
}

export interface SwarmService {
  ID: string;
  Version: { Index: number };
  CreatedAt: string;
  Spec: {
    Name: string;
    Labels: Record<string, string>;
    Mode: { Replicated?: { Replicas: number } };
    TaskTemplate: { Networks?: object[] };
  };
}

export interface SwarmTask {
  ID: string;
  ServiceID: string;
  NodeID?: string;
  CreatedAt: string;
  DesiredState: string;
  Status: {
    State: string;
    Timestamp: string;
    Err?: string;
    ContainerStatus?: { ContainerID: string; PID: number; ExitCode: number };
    PortStatus?: { Ports?: { PublishedPort: number }[] };
  };
}

export const listNodes = async ({ docker }: Engine) => (await docker.listNodes()) as unknown as SwarmNode[];

export const listServices = async ({ docker }: Engine, filters: object) =>
  (await docker.listServices({ filters })) as unknown as SwarmService[];

export const findService = ({ docker }: Engine, name: string): Promise<SwarmService | undefined> =>
  docker.getService(name).inspect().catch(ignoring(404));

export async function findInstance(engine: Engine, name: string): Promise<SwarmService | undefined> {
  return (await listServices(engine, labelledAs(engine, name)))[0] ?? findService(engine, UNLABELLED_PREFIX + name);
}

export const listTasks = async ({ docker }: Engine, filters: object): Promise<SwarmTask[]> =>
  (await docker.listTasks({ filters }).catch(ignoring(404))) ?? [];

export const ownNodeId = async ({ docker }: Engine): Promise<string> => (await docker.info()).Swarm.NodeID;

/** A manager may give 0.0.0.0 as its status address. */
export const addressOf = (node: SwarmNode) => node.ManagerStatus?.Addr.replace(/:\d+$/, '') ?? node.Status.Addr;

export const isDown = (node?: SwarmNode) => !node || node.Status.State === 'down';
export const takesTasks = (node: SwarmNode) => node.Status.State === 'ready' && node.Spec.Availability === 'active';
export const hasEnded = ({ Status }: SwarmTask) =>
  ['complete', 'failed', 'rejected', 'shutdown', 'orphaned'].includes(Status.State);

export function exitOf({ Status }: SwarmTask): string {
  const code = Status.ContainerStatus?.ExitCode;
  if (code === 137) return 'exit code 137, most likely out of memory';
  return Status.State === 'complete' || (Status.State === 'failed' && code)
    ? `exit code ${code}`
    : (Status.Err ?? Status.State);
}

export async function createService({ docker, config }: Engine, spec: object): Promise<Docker.Service> {
  return docker.createService(credentialsOf(config) as Docker.AuthConfig, spec);
}

export function credentialsOf({ registry, registryAuth }: Engine['config']) {
  const [, username, password] = /^([^:]+):(.+)$/.exec(registryAuth ?? '') ?? [];
  return { username, password, serveraddress: registry };
}
