import { randomInt } from 'node:crypto';
import type { NetworkCreateOptions } from 'dockerode';
import ipaddr from 'ipaddr.js';
import { ShiponceError } from '../../errors/error.js';
import type { InstanceSpec } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { PRIVATE_BRIDGE } from './bridges.js';
import { type Engine, ignoring, reasonOf, statusOf } from './engine.js';
import { labelsOf } from './names.js';

const TRIES = 5;
/** A Swarm network holds up to 100 replicas of two releases. */
const PREFIX_BITS = { bridge: 26, overlay: 24 };

export type PrivateNetworks = ReturnType<typeof createPrivateNetworks>;

/**
 * A project with private services has a network of its own, which its containers join beside the shared bridge. It
 * leads nowhere else, so all their other traffic stays under that bridge's rules.
 */
export function createPrivateNetworks(engine: Engine, driver: 'bridge' | 'overlay') {
  const { docker, config, installationId } = engine;
  const inTurn = takingTurns();
  const joining = new Set<{ projectId: string }>();
  const nameOf = (projectId: string) => `shiponce-${installationId}-${projectId}`;
  const find = (projectId: string) => docker.getNetwork(nameOf(projectId)).inspect().catch(ignoring(404));

  async function freeSubnet(): Promise<{ Subnet: string; index: number }> {
    const bits = PREFIX_BITS[driver];
    const taken = (await docker.listNetworks())
      .flatMap(({ IPAM }) => IPAM?.Config ?? [])
      .flatMap(({ Subnet = '' }) => (ipaddr.IPv4.isValidCIDR(Subnet) ? [ipaddr.IPv4.parseCIDR(Subnet)] : []));
    const size = 2 ** (32 - bits);
    const first = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(config.privateSubnets).octets).readUInt32BE() / size;
    const count = 2 ** (bits - ipaddr.IPv4.parseCIDR(config.privateSubnets)[1]);
    // From a random place, so that processes which look at the same moment seldom choose alike.
    for (let step = 0, offset = randomInt(count); step < count; step++) {
      const index = first + ((offset + step) % count);
      const address = ipaddr.IPv4.parse(String(index * size));
      if (!taken.some(([other, otherBits]) => address.match(other, Math.min(bits, otherBits))))
        return { Subnet: `${address}/${bits}`, index };
    }
    throw new ShiponceError(
      'start_failed',
      `No subnet of ${config.privateSubnets} is free for this app's private services. Set SHIPONCE_PRIVATE_SUBNETS to a larger or unused range.`,
    );
  }

  async function ensure(projectId: string): Promise<string> {
    for (let tries = 1; ; tries++) {
      const found = await find(projectId);
      if (found) return found.Id;
      const { Subnet, index } = await freeSubnet();
      const bridge = {
        'com.docker.network.bridge.name': PRIVATE_BRIDGE + (index % 16 ** 5).toString(16),
        // The host gets no address there, and so no route that could hide a part of its own network.
        'com.docker.network.bridge.inhibit_ipv4': 'true',
      };
      const options: NetworkCreateOptions = {
        Name: nameOf(projectId),
        Driver: driver,
        Internal: true,
        EnableIPv6: false,
        CheckDuplicate: true,
        IPAM: { Driver: 'default', Config: [{ Subnet }] },
        Labels: labelsOf(engine, projectId),
        ...(driver === 'bridge' ? { Options: bridge } : { Attachable: true }),
      };
      try {
        return (await docker.createNetwork(options)).id;
      } catch (error) {
        if (!statusOf(error)) throw error;
        // Another process may have taken the name or the subnet.
        if (tries === TRIES)
          throw new ShiponceError(
            'start_failed',
            `The network for private services could not be made: ${reasonOf(error)}`,
          );
      }
    }
  }

  return {
    /** Calls `launch` with the id of the project's network, or with none if the work has no peers. */
    async join<T>({ projectId, peers }: InstanceSpec, launch: (network?: string) => Promise<T>): Promise<T> {
      if (peers.length === 0) return launch();
      const hold = { projectId };
      joining.add(hold);
      try {
        for (let tries = 1; ; tries++) {
          const id = await inTurn(projectId, () => ensure(projectId));
          try {
            return await launch(id);
          } catch (error) {
            // Another process may have found it unused just then, and removed it.
            if (tries === TRIES || (await find(projectId))?.Id === id) throw error;
          }
        }
      } finally {
        joining.delete(hold);
      }
    },

    /** Removes the project's network unless something uses it, in which case the engine refuses. */
    removeIfUnused: (projectId: string) =>
      inTurn(projectId, async () => {
        if ([...joining].some((hold) => hold.projectId === projectId)) return;
        const found = await find(projectId);
        if (!found) return;
        const members = await docker.listContainers({
          all: true,
          filters: { network: [found.Name], status: ['created', 'running', 'paused'] },
        });
        if (members.length === 0)
          await docker
            .getNetwork(found.Id)
            .remove()
            .catch(ignoring(400, 403, 404, 409, 500));
      }),
  };
}
