import { toldAt } from '../docker/launch.js';
import { identify, PORT_LABEL } from '../docker/names.js';
import type { InstanceState } from '../runtime.js';
import { addressOf, exitOf, hasEnded, isDown, type SwarmNode, type SwarmService, type SwarmTask } from './cluster.js';

const FIRST_TASKS_WITHIN_MS = 2000;

/** An instance as its service's tasks show it. Swarm replaces tasks itself, so it has exited only when all have. */
export function instanceOf({ Spec, CreatedAt }: SwarmService, tasks: SwarmTask[], nodes: SwarmNode[]): InstanceState {
  const nodeOf = (task: SwarmTask) => nodes.find(({ ID }) => ID === task.NodeID);
  const reachable = tasks.filter((task) => !isDown(nodeOf(task)));
  const running = reachable.filter(
    ({ Status, DesiredState }) => Status.State === 'running' && DesiredState === 'running',
  );
  // A new instance has no address until all its replicas do, so that it takes no visitors at half strength.
  const isFirst = (task: SwarmTask) => Date.parse(task.CreatedAt) - Date.parse(CreatedAt) < FIRST_TASKS_WITHIN_MS;
  const forming = reachable.some(
    (task) => isFirst(task) && task.DesiredState === 'running' && !hasEnded(task) && !running.includes(task),
  );
  const addresses = (forming ? [] : running).flatMap((task) => {
    const [node, port] = [nodeOf(task), task.Status.PortStatus?.Ports?.[0]?.PublishedPort];
    return node && port ? [`${addressOf(node)}:${port}`] : [];
  });

  const latest = reachable
    .filter(hasEnded)
    .toSorted((a, b) => Date.parse(a.Status.Timestamp) - Date.parse(b.Status.Timestamp))
    .at(-1);
  // Swarm shuts a task down to move it, and that is no exit.
  const crashed = running.length === 0 && !forming && latest && latest.Status.State !== 'shutdown' ? latest : undefined;
  const stopped = Spec.Mode.Replicated?.Replicas === 0;
  return {
    ...identify(Spec.Name, Spec.Labels),
    running: !crashed && !stopped,
    pending: forming || running.length === 0,
    exit: crashed ? exitOf(crashed) : stopped ? 'stopped' : undefined,
    addresses: addresses.sort(),
    told: toldAt(Spec.Labels[PORT_LABEL]),
  };
}
