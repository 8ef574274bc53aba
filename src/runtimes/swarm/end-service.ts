import { setTimeout as delay } from 'node:timers/promises';
import { type Engine, ignoring } from '../docker/engine.js';
import { PROJECT_LABEL } from '../docker/names.js';
import type { PrivateNetworks } from '../docker/private-networks.js';
import { findService, hasEnded, isDown, listNodes, listTasks } from './cluster.js';
import { GRACE_SECONDS } from './task-template.js';

/** Time for Swarm to notice that a node has gone. */
const NODE_LOSS_SECONDS = 30;
const REAP_MS = 3000;

/** Scales to nothing before it removes, as only then can the end of the tasks be awaited. */
export async function endService(
  engine: Engine,
  networks: PrivateNetworks,
  id: string,
  graceSeconds: number,
): Promise<void> {
  const { docker } = engine;
  let joined: string | undefined;
  const started = performance.now();
  let endedAt: number | undefined;
  for (;;) {
    const service = await findService(engine, id);
    if (!service) return;
    if ((service.Spec.TaskTemplate.Networks?.length ?? 0) > 1) joined = service.Spec.Labels[PROJECT_LABEL];
    const seconds = (performance.now() - started) / 1000;
    if (seconds > GRACE_SECONDS + NODE_LOSS_SECONDS) break;
    if (service.Spec.Mode.Replicated?.Replicas !== 0) {
      const _body = { ...service.Spec, Mode: { Replicated: { Replicas: 0 } } };
      // Another stop may have changed its version meanwhile.
      await docker
        .getService(service.ID)
        .update({ _query: { version: service.Version.Index }, _body })
        .catch(ignoring(404, 500));
    }
    const [tasks, nodes] = await Promise.all([listTasks(engine, { service: [service.ID] }), listNodes(engine)]);
    const alive = tasks.filter((task) => !hasEnded(task) && !isDown(nodes.find(({ ID }) => ID === task.NodeID)));
    if (alive.length === 0) {
      // Docker 20.10's manager crashes if a service is removed just as its reaper deletes one of the tasks.
      endedAt ??= performance.now();
      const reaping = tasks.some((task) => task.DesiredState === 'remove' && hasEnded(task));
      if (!reaping || performance.now() - endedAt > REAP_MS) break;
    }
    // A shorter grace can be kept only for the tasks on this engine.
    for (const { Status } of seconds > Math.max(graceSeconds, 1) ? alive : []) {
      if (Status.ContainerStatus)
        await docker.getContainer(Status.ContainerStatus.ContainerID).kill().catch(ignoring(404, 409));
    }
    await delay(100);
  }
  await docker.getService(id).remove().catch(ignoring(404));
  if (joined) await networks.removeIfUnused(joined);
}
