import { setTimeout as delay } from 'node:timers/promises';
import { ShiponceError } from '../../errors/error.js';
import { uniqueSuffix } from '../docker/containers.js';
import { type Engine, getStream } from '../docker/engine.js';
import { labelsOf, TOOL_PREFIX, WORK_LABEL } from '../docker/names.js';
import type { PrivateNetworks } from '../docker/private-networks.js';
import { passOn } from '../docker/runs.js';
import type { Execution, Exit } from '../runtime.js';
import { createService, exitOf, findService, hasEnded, listNodes, listTasks, takesTasks } from './cluster.js';
import { endService } from './end-service.js';

export const nodeAway = (nodeId: string) =>
  new ShiponceError(
    'runtime_unavailable',
    `The project's volume is on Swarm node ${nodeId}, which does not take tasks. Bring that node back, then try again.`,
  );

const noInput = (nodeId: string) =>
  new ShiponceError(
    'runtime_unavailable',
    `The command must run beside its volume on Swarm node ${nodeId}, and Swarm carries no input or terminal to another node. Run it with neither, or point the server's DOCKER_HOST at that node.`,
  );

/** Runs a command on the node that has its volume, as a service. Its output comes when it has ended. */
export async function runOnOtherNode(
  engine: Engine,
  networks: PrivateNetworks,
  execution: Execution,
  { nodeId, templateFor }: { nodeId: string; templateFor(overlay?: string): object },
): Promise<Exit> {
  const { input, terminal } = execution;
  if (terminal) throw noInput(nodeId);
  const refused = new AbortController();
  input?.once('data', () => refused.abort(noInput(nodeId)));
  const signal = AbortSignal.any([execution.signal, refused.signal]);

  const service = await networks.join(execution, (overlay) =>
    createService(engine, {
      Name: TOOL_PREFIX + uniqueSuffix(),
      Labels: { ...labelsOf(engine, execution.projectId), [WORK_LABEL]: execution.name },
      Mode: { Replicated: { Replicas: 1 } },
      TaskTemplate: {
        ...templateFor(overlay),
        RestartPolicy: { Condition: 'none' },
        Placement: { Constraints: [`node.id==${nodeId}`] },
      },
      EndpointSpec: { Mode: 'dnsrr' },
    }),
  );
  try {
    for (;;) {
      await delay(100);
      signal.throwIfAborted();
      const [nodes, [task]] = await Promise.all([listNodes(engine), listTasks(engine, { service: [service.id] })]);
      if (task && hasEnded(task)) {
        const logs = await getStream(engine.docker, `/tasks/${task.ID}/logs`, { stdout: true, stderr: true }, signal);
        await passOn(logs, execution);
        const { State, ContainerStatus } = task.Status;
        return { code: State === 'complete' ? 0 : ContainerStatus?.ExitCode || 1, exit: exitOf(task) };
      }
      if (!nodes.some((node) => node.ID === nodeId && takesTasks(node))) throw nodeAway(nodeId);
      if (!task && !(await findService(engine, service.id))) return { code: 137, exit: 'signal SIGKILL' };
    }
  } finally {
    await endService(engine, networks, service.id, 0);
  }
}
