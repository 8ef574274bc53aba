import { isIPv4 } from 'node:net';
import type { Trust } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { type Engine, ignoring } from '../docker/engine.js';
import { applyCommand } from '../docker/firewall-rules.js';
import { INSTANCE_PREFIXES, ours } from '../docker/names.js';
import { RULES_REFRESH_MS } from '../docker/networking.js';
import { recent } from '../docker/recent.js';
import { addressOf, exitOf, isDown, listNodes, listServices, type SwarmNode, takesTasks } from './cluster.js';
import { firewallTask } from './firewall-task.js';
import { runOnNodes } from './jobs.js';
import { nodeRules } from './node-rules.js';
import type { Registry } from './registry.js';

const GUARDED = 'shiponce.guarded';
/** Apps are placed only on nodes that have the rules. */
export const ON_GUARDED_NODE = `node.labels.${GUARDED}==true`;

const NETWORKS = ['shiponce-swarm', 'shiponce-swarm-scoped', 'shiponce-swarm-tenants'] as const;
const byTrust = <T>(admin: T, scoped: T, tenant: T): Record<Trust, T> => ({
  'admin-token': admin,
  'admin-account': scoped,
  tenant,
});
export const bridgeOf = (networkId: string) => `br-${networkId.slice(0, 12)}`;

export type Guard = ReturnType<typeof createGuard>;

/** Keeps the firewall rules on every node, and labels the nodes that have them. */
export function createGuard(engine: Engine, registry: Registry) {
  const { docker, config, logger } = engine;
  let current: { situation: string; apply: (maxAgeMs: number) => Promise<void> } | undefined;

  const overlayPort = recent(async (): Promise<number> => (await docker.swarmInspect()).DataPathPort || 4789);

  /** A bridge that each node makes for itself. It takes no options from the swarm, so the rules do its isolating. */
  async function networkId(Name: string): Promise<string> {
    const found = await docker.getNetwork(Name).inspect().catch(ignoring(404));
    if (found) return found.Id;
    const options = { Name, Driver: 'bridge', Scope: 'swarm', CheckDuplicate: true };
    // Swarm answers a lost race with either status.
    await docker.createNetwork(options).catch(ignoring(409, 500));
    return (await docker.getNetwork(Name).inspect()).Id;
  }

  async function label(id: string, guarded: boolean): Promise<void> {
    for (let tries = 1; ; tries++) {
      const { Spec, Version }: SwarmNode = await docker.getNode(id).inspect();
      if ((Spec.Labels?.[GUARDED] === 'true') === guarded) return;
      const _body = { ...Spec, Labels: { ...Spec.Labels, [GUARDED]: String(guarded) } };
      try {
        await docker.getNode(id).update({ _query: { version: Version.Index }, _body });
        return;
      } catch (error) {
        if (tries === 3) throw error;
      }
    }
  }

  async function apply(Command: string[]): Promise<void> {
    const template = await firewallTask(registry, Command);
    await runOnNodes(engine, { template }, async (outcomes) => {
      const faults: string[] = [];
      for (const { node, task, output } of outcomes) {
        const applied = task.Status.State === 'complete';
        // A task that never ran says nothing about the rules that the node has.
        if (applied || task.Status.ContainerStatus?.ExitCode === 1) await label(node.ID, applied);
        if (!applied) faults.push(`${node.Description.Hostname}: ${(await output()).trim() || exitOf(task)}`);
      }
      if (faults.length < outcomes.length) {
        if (faults.length > 0) logger.warn({ faults }, 'Firewall rules could not be applied on some nodes');
        return;
      }
      throw new ShiponceError(
        'isolation_unavailable',
        `The app was not run, as no Swarm node could apply the firewall rules that isolate it.\n${faults.join('\n')}\nNodes need Docker Engine running as root, iptables, and access to the registry.`,
      );
    });
  }

  async function ensure(maxAgeMs: number) {
    const [admin, scoped, tenant, nodes] = await Promise.all([
      networkId(NETWORKS[0]),
      networkId(NETWORKS[1]),
      networkId(NETWORKS[2]),
      listNodes(engine),
    ]);
    // A node that comes back may have restarted, and lost its rules.
    for (const node of nodes.filter((each) => isDown(each) && each.Spec.Labels?.[GUARDED] === 'true'))
      await label(node.ID, false);
    const bridges = byTrust(bridgeOf(admin), bridgeOf(scoped), bridgeOf(tenant));
    const addresses = [...new Set(nodes.map(addressOf))].filter(isIPv4).sort();
    const command = applyCommand(nodeRules(config, bridges, addresses, await overlayPort(Infinity)));
    const situation = JSON.stringify([
      command,
      nodes
        .filter(takesTasks)
        .map(({ ID }) => ID)
        .sort(),
    ]);
    if (current?.situation !== situation) current = { situation, apply: recent(() => apply(command)) };
    await current.apply(maxAgeMs);
    return byTrust(admin, scoped, tenant);
  }

  return {
    /** The id of the network for code of this trust, with the rules in force. Throws `isolation_unavailable`. */
    async networkFor(trust: Trust): Promise<string> {
      return (await ensure(RULES_REFRESH_MS * 1.5))[trust];
    },

    /** The ids of the networks of every trust. */
    networks: () => Promise.all(NETWORKS.map(networkId)),

    /** Catches up with nodes that came, went or lost their rules. */
    async refresh(): Promise<void> {
      if ((await listServices(engine, { ...ours(engine), name: INSTANCE_PREFIXES })).length > 0)
        await ensure(RULES_REFRESH_MS);
    },
  };
}
