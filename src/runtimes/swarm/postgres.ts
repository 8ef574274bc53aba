import { isIPv4 } from 'node:net';
import type { Engine } from '../docker/engine.js';
import { createContainerPostgres } from '../docker/postgres.js';
import type { PostgresHost } from '../postgres-host.js';
import { addressOf, isDown, listNodes } from './cluster.js';
import { firewallTask } from './firewall-task.js';
import { bridgeOf, type Guard } from './guard.js';
import { runOnNodes } from './jobs.js';
import type { Registry } from './registry.js';

/** The cluster stays on the manager that first needed it, as a volume does, and listens at that node's address. */
export function createSwarmPostgres(engine: Engine, guard: Guard, registry: Registry): PostgresHost {
  const host = createContainerPostgres(engine, {
    async sources() {
      const nodes = (await listNodes(engine)).filter((node) => !isDown(node));
      return {
        bridges: (await guard.networks()).map(bridgeOf),
        machines: [...new Set(nodes.map(addressOf).filter(isIPv4).sort()), ...engine.config.swarmGateways],
      };
    },
    async apply(Command) {
      await runOnNodes(engine, { template: await firewallTask(registry, Command) }, async (outcomes) => {
        const failed = outcomes.find(({ task }) => task.Status.State !== 'complete');
        if (failed) throw new Error(`${failed.node.Description.Hostname}: ${await failed.output()}`);
      });
    },
  });

  return {
    ...host,
    async place(earlierHost) {
      const own: string = (await engine.docker.info()).Swarm.NodeAddr;
      const isElsewhere =
        earlierHost !== own && (await listNodes(engine)).some((node) => addressOf(node) === earlierHost);
      const address = (isElsewhere && earlierHost) || own;
      return { host: address, appHost: address, listen: address, isElsewhere };
    },
  };
}
