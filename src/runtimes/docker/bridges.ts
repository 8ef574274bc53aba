import { randomInt } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { NetworkInspectInfo } from 'dockerode';
import ipaddr from 'ipaddr.js';
import type { Trust } from '../../contract/release.js';
import { uniqueSuffix } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { labelsOf, WORK_LABEL } from './names.js';

/**
 * The engine's address pools hold about 30 networks, so all projects, and all installations on an engine, share these
 * three. Each name is also the bridge's interface name, which the firewall matches by prefix.
 */
export const BRIDGES: Record<Trust, string> = {
  'admin-token': 'shiponce-a',
  'admin-account': 'shiponce-s',
  tenant: 'shiponce-t',
};
/** The start of the interface name of each project's own network. */
export const PRIVATE_BRIDGE = 'shiponce-p';
export const ANY_BRIDGE = 'shiponce-+';

export interface Bridge {
  name: string;
  subnet: string;
}

const isolated = (name: string) => ({
  Name: name,
  Driver: 'bridge',
  CheckDuplicate: true,
  EnableIPv6: false,
  Options: { 'com.docker.network.bridge.name': name, 'com.docker.network.bridge.enable_icc': 'false' },
});

const subnetOf = (network: NetworkInspectInfo) => network.IPAM?.Config?.[0]?.Subnet ?? '';

/** A bridge of the given name whose containers cannot reach each other, made if it is missing. */
export async function sharedBridge(engine: Engine, name: string): Promise<Bridge> {
  for (let tries = 1; ; tries++) {
    const found = await engine.docker.getNetwork(name).inspect().catch(ignoring(404));
    if (found?.Name === name) return { name, subnet: subnetOf(found) };
    try {
      // Containers may choose their address only on a network with a stated subnet, so the engine is asked for a free one.
      const Subnet = await usingOwnBridge(engine, uniqueSuffix(), async (probe) =>
        subnetOf(await engine.docker.getNetwork(probe).inspect()),
      );
      await engine.docker.createNetwork({ ...isolated(name), IPAM: { Driver: 'default', Config: [{ Subnet }] } });
    } catch (error) {
      // Another process may be making it too.
      if (tries === 5) throw error;
      await delay(randomInt(50, 300));
    }
  }
}

/** A bridge under the tenant rules that lasts for one piece of work. */
export async function usingOwnBridge<T>(engine: Engine, work: string, use: (name: string) => Promise<T>): Promise<T> {
  const name = BRIDGES.tenant + uniqueSuffix().slice(0, 5);
  const Labels = { ...labelsOf(engine), [WORK_LABEL]: work };
  const network = await engine.docker.createNetwork({ ...isolated(name), Labels });
  try {
    return await use(name);
  } finally {
    // Fails while a cancelled step is still attached; the sweep then takes it.
    await network.remove().catch(() => {});
  }
}

/**
 * The engine would give a new container the address of one that just died, and a gateway that has not yet heard would
 * send one project's visitors to another. Builds take the engine's addresses, from the bottom.
 */
export function randomAddress({ subnet }: Bridge): string {
  const [base, bits] = ipaddr.IPv4.parseCIDR(subnet);
  const size = 2 ** (32 - bits);
  const bytes = Buffer.from(base.toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + randomInt(Math.ceil(size / 8), size - 1));
  return bytes.join('.');
}
