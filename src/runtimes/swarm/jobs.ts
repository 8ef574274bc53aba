import { setTimeout as delay } from 'node:timers/promises';
import { uniqueSuffix } from '../docker/containers.js';
import { type Engine, getStream, ignoring } from '../docker/engine.js';
import { labelsOf, TOOL_PREFIX } from '../docker/names.js';
import { framedText } from '../docker/streams.js';
import {
  createService,
  hasEnded,
  listNodes,
  listTasks,
  type SwarmNode,
  type SwarmTask,
  takesTasks,
} from './cluster.js';

const TOOL_SECONDS = 180;
const LOGS_WITHIN_MS = 5000;

export interface Job {
  template: object;
  /** Unset: every node that takes tasks. */
  nodeId?: string;
}

export interface Outcome {
  node: SwarmNode;
  task: SwarmTask;
  output(): Promise<string>;
}

/** Runs one of Shiponce's own commands on other nodes, as a service, and lets `use` see how it ended on each that is up. */
export async function runOnNodes<T>(
  engine: Engine,
  { template, nodeId }: Job,
  use: (outcomes: Outcome[]) => Promise<T>,
) {
  const service = await createService(engine, {
    Name: TOOL_PREFIX + uniqueSuffix(),
    Labels: labelsOf(engine),
    Mode: { Global: {} },
    TaskTemplate: {
      ...template,
      RestartPolicy: { Condition: 'none' },
      Placement: { Constraints: [nodeId ? `node.id==${nodeId}` : 'node.platform.os==linux'] },
    },
  });
  const deadline = performance.now() + TOOL_SECONDS * 1000;
  try {
    for (;;) {
      await delay(100);
      const [nodes, tasks] = await Promise.all([listNodes(engine), listTasks(engine, { service: [service.id] })]);
      const awaited = nodes.filter(
        (node) => takesTasks(node) && (nodeId ? node.ID === nodeId : node.Description.Platform.OS === 'linux'),
      );
      const outcomes = awaited.flatMap((node) => {
        const task = tasks.find((each) => each.NodeID === node.ID && hasEnded(each));
        return task ? [{ node, task, output: () => logsOf(engine, `/tasks/${task.ID}`, 2000) }] : [];
      });
      if (outcomes.length === awaited.length || performance.now() > deadline) return await use(outcomes);
    }
  } finally {
    await service.remove().catch(ignoring(404));
  }
}

/** The last lines of each task at an API path. The engine would wait for ever on a node that has just gone. */
export async function logsOf({ docker }: Engine, path: string, tail: number): Promise<string> {
  const patience = AbortSignal.timeout(LOGS_WITHIN_MS);
  let text = '';
  try {
    const stream = await getStream(docker, `${path}/logs`, { stdout: true, stderr: true, tail }, patience);
    for await (const piece of framedText(stream)) text += piece;
  } catch (error) {
    if (!patience.aborted) ignoring(404)(error);
  }
  return text;
}
