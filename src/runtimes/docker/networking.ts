import { readFile } from 'node:fs/promises';
import { isLoopback } from '../../config/loopback.js';
import type { Trust } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { ANY_BRIDGE, BRIDGES, type Bridge, PRIVATE_BRIDGE, sharedBridge } from './bridges.js';
import { runTool } from './containers.js';
import { type Engine, reasonOf } from './engine.js';
import {
  applyCommand,
  FIREWALL_CAPABILITIES,
  HOST_FILES,
  linkLocalRules,
  REFUSE,
  type RuleSet,
  tenantRules,
} from './firewall-rules.js';
import { ours } from './names.js';
import { recent } from './recent.js';

/** Rules are put back this often, as a firewall reload may have removed them. */
export const RULES_REFRESH_MS = 60_000;

export interface Networking {
  /** The bridge for code of this trust, with its rules in force. Throws `isolation_unavailable`. */
  bridgeFor(trust: Trust, options?: { recheck: boolean }): Promise<Bridge>;
  /** How the gateway reaches an app. Throws `runtime_unavailable` where it cannot. */
  access(): Promise<'direct' | 'loopback'>;
  refreshRules(): Promise<void>;
}

export function createNetworking(engine: Engine): Networking {
  const { docker, config, logger } = engine;
  const bridges = {
    'admin-token': recent(() => sharedBridge(engine, BRIDGES['admin-token'])),
    'admin-account': recent(() => sharedBridge(engine, BRIDGES['admin-account'])),
    tenant: recent(() => sharedBridge(engine, BRIDGES.tenant)),
  };

  /** Docker Desktop and rootless Docker: the machine's firewall does not see their containers. */
  const isNested = recent(async () => {
    const { OperatingSystem, SecurityOptions } = await docker.info();
    return OperatingSystem === 'Docker Desktop' || SecurityOptions?.includes('name=rootless');
  });

  async function apply(rules: RuleSet): Promise<void> {
    if (await isNested(Infinity)) throw new Error('The engine is rootless or Docker Desktop.');
    await runTool(engine, applyCommand(rules), {
      NetworkMode: 'host',
      UsernsMode: 'host',
      CapDrop: ['ALL'],
      CapAdd: FIREWALL_CAPABILITIES,
      SecurityOpt: ['label=disable'],
      Mounts: [HOST_FILES],
    });
  }

  /** The admin's own code runs even where its rules cannot be applied. */
  const tryToApply = (rules: Pick<RuleSet, 'name'> & Partial<RuleSet>, otherwise: string) =>
    apply({ input: [], forward: [], output: [], noIpv6: [], ...rules }).catch((error) =>
      logger.warn({ reason: reasonOf(error) }, otherwise),
    );

  const isolateTenants = recent(async () => {
    try {
      const { input, forward, noIpv6 } = tenantRules(`${BRIDGES.tenant}+`, config.tenantAllow);
      const own = `${PRIVATE_BRIDGE}+`;
      await apply({
        name: 'SHIPONCE-TENANT',
        // A project's own network is only for traffic between its containers.
        input: [...input, `-i ${own} ${REFUSE}`],
        forward: [...forward, `-i ${own} ! -o ${own} ${REFUSE}`],
        output: [],
        noIpv6: [...noIpv6, own],
      });
    } catch (error) {
      if (error instanceof ShiponceError) throw error;
      throw new ShiponceError(
        'isolation_unavailable',
        `This account's code was not run, as the server cannot keep it off the host and private networks: ${reasonOf(error)}\nThe operator needs Docker Engine running as root on Linux, with iptables. Static sites need none of this.`,
      );
    }
  });

  const shieldApi = recent(async () => {
    if (config.roles.includes('api') && isLoopback(config.apiHost)) return;
    const input = [`-i ${ANY_BRIDGE} -p tcp --dport ${config.apiPort} ${REFUSE}`];
    await tryToApply(
      { name: `SHIPONCE-API-${config.apiPort}`, input },
      "The admin's containers can reach the API's port",
    );
  });

  const shieldMetadata = recent(() =>
    tryToApply(
      { name: 'SHIPONCE-SCOPED', forward: linkLocalRules(BRIDGES['admin-account']) },
      'Code from project tokens can reach link-local addresses',
    ),
  );

  async function enforce(trust: Trust, maxAgeMs: number): Promise<void> {
    if (trust === 'tenant') return isolateTenants(maxAgeMs);
    await Promise.all([shieldApi(maxAgeMs), trust === 'admin-account' && shieldMetadata(maxAgeMs)]);
  }

  const access = recent(async () => {
    if (config.containerAccess !== 'auto') return config.containerAccess;
    const { host } = docker.modem as { host?: string };
    if (!host || isLoopback(host)) {
      if (process.platform !== 'linux' || (await isNested(Infinity))) return 'loopback';
      if (await hasInterface((await bridges['admin-token'](0)).name)) return 'direct';
    }
    throw new ShiponceError(
      'runtime_unavailable',
      "The server cannot reach this Docker engine's containers, as it is not on the engine's host network. Run it on that machine (in a container: with --network host), or use the swarm runtime. If the engine forwards ports to this machine's 127.0.0.1, set SHIPONCE_CONTAINER_ACCESS=loopback.",
    );
  });

  return {
    async bridgeFor(trust, options) {
      // Looked up often, as `docker network prune` removes a bridge that is idle.
      const bridge = await bridges[trust](1000);
      await enforce(trust, trust === 'tenant' && options?.recheck ? 0 : RULES_REFRESH_MS * 1.5);
      return bridge;
    },
    access: () => access(Infinity),
    async refreshRules() {
      for (const [trust, name] of Object.entries(BRIDGES)) {
        const using = await docker.listContainers({ limit: 1, filters: { ...ours(engine), network: [name] } });
        if (using.length > 0) await enforce(trust as Trust, RULES_REFRESH_MS / 2);
      }
    },
  };
}

/** `os.networkInterfaces` leaves out a bridge with no container on it. */
async function hasInterface(name: string): Promise<boolean> {
  return (await readFile('/proc/net/dev', 'utf8').catch(() => '')).includes(`${name}:`);
}
