import type { Engine } from '../docker/engine.js';
import { HOST_FILES } from '../docker/firewall-rules.js';
import { appSockets, socketsIn, tcpTablesOf } from '../docker/listeners.js';
import { PORT_LABEL } from '../docker/names.js';
import type { Listener } from '../runtime.js';
import { findInstance, listNodes, listTasks, ownNodeId, type SwarmTask } from './cluster.js';
import { runOnNodes } from './jobs.js';
import type { Registry } from './registry.js';
import { instanceOf } from './service-state.js';

/** Asking another node takes a second or two, which an app that is merely starting should not wait for. */
const ASK_OTHER_NODES_AFTER_MS = 3000;

/** The sockets of one replica. Only the port that it was told to use is published, so no other has an address. */
export async function listenersOf(engine: Engine, registry: Registry, name: string): Promise<Listener[]> {
  const service = await findInstance(engine, name);
  if (!service) return [];
  const [tasks, nodes, own] = await Promise.all([
    listTasks(engine, { service: [service.ID] }),
    listNodes(engine),
    ownNodeId(engine),
  ]);
  const running = tasks.filter(({ Status }) => Status.State === 'running');
  const task = running.find(({ NodeID }) => NodeID === own) ?? running[0];
  const container = task?.Status.ContainerStatus;
  if (!container) return [];
  const sockets = await (task.NodeID === own
    ? socketsIn(engine, container.ContainerID, container.PID)
    : socketsElsewhere(engine, registry, task, container.PID));
  const [address] = instanceOf(service, [task], nodes).addresses;
  return sockets.map(({ host, port }) => {
    const published = String(port) === service.Spec.Labels[PORT_LABEL] && !/^(127\.|\[::1\])/.test(host);
    return { bound: `${host}:${port}`, ...(published && { address }) };
  });
}

async function socketsElsewhere(engine: Engine, registry: Registry, task: SwarmTask, pid: number) {
  if (Date.now() - Date.parse(task.Status.Timestamp) < ASK_OTHER_NODES_AFTER_MS) return [];
  const ContainerSpec = {
    Image: await registry.toolImage(),
    Command: ['cat', ...tcpTablesOf(pid).map((path) => HOST_FILES.Target + path)],
    Mounts: [{ ...HOST_FILES, Source: '/proc', Target: `${HOST_FILES.Target}/proc` }],
  };
  const job = { template: { ContainerSpec }, nodeId: task.NodeID };
  return runOnNodes(engine, job, async ([outcome]) => appSockets((await outcome?.output()) ?? ''));
}
