import { createHash } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { HostConfig } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import type { ClientRun, ClusterLaunch, Endpoint, PostgresHost } from '../postgres-host.js';
import { findClient, runOwnClient } from '../postgres-programs.js';
import { BRIDGES } from './bridges.js';
import {
  createContainer,
  execute,
  LOG_LIMITS,
  removeContainer,
  runToEnd,
  runTool,
  uniqueSuffix,
  usingContainer,
} from './containers.js';
import { type Engine, getStream, ignoring, reasonOf } from './engine.js';
import { FIREWALL_CAPABILITIES, HOST_FILES, openingCommand, REFUSE } from './firewall-rules.js';
import { findImage, pullImage } from './images.js';
import { BACKUP_TOOL, labelsOf, TOOL_PREFIX, volumeOf } from './names.js';
import { RULES_REFRESH_MS } from './networking.js';
import { readAhead } from './read-ahead.js';
import { recent } from './recent.js';
import { attach } from './runs.js';
import { framedText, frames } from './streams.js';

const LOOPBACK = '127.0.0.1';
const DESKTOP_HOST = 'host.docker.internal';
const RETRY_MS = 15_000;
const CLUSTER = '/cluster';
const CONFINED: HostConfig = { CapDrop: ['ALL'], SecurityOpt: ['no-new-privileges'] };
const ON_HOST: HostConfig = { NetworkMode: 'host', UsernsMode: 'host' };
/** Lets an app's own migration create pgvector, as it may the other common extensions. */
const TRUST_PGVECTOR = `for file in /usr/share/postgresql/*/extension/vector.control; do
  [ ! -f "$file" ] || grep -q ^trusted "$file" || echo 'trusted = true' >>"$file"
done`;

/** Who is let through to the cluster, and how the rules get to where they are. */
export interface Reach {
  /** The interfaces that apps are behind, and the addresses of other machines that run apps or servers. */
  sources(): Promise<{ bridges: string[]; machines: string[] }>;
  apply(command: string[]): Promise<unknown>;
}

const onThisEngine = (engine: Engine): Reach => ({
  sources: async () => ({ bridges: [], machines: [] }),
  apply: (command) =>
    runTool(engine, command, {
      ...ON_HOST,
      CapDrop: ['ALL'],
      CapAdd: FIREWALL_CAPABILITIES,
      SecurityOpt: ['label=disable'],
      Mounts: [HOST_FILES],
    }),
});

/**
 * Runs the cluster in a container on the server's engine. It is on the host's network, so that apps on every bridge
 * and node reach it at one address, with no proxy between. The image needs `sh`, a user `postgres`, the C.UTF-8 locale
 * and PostgreSQL's programs on its `PATH`; its entrypoint is not used.
 */
export function createContainerPostgres(engine: Engine, reach = onThisEngine(engine)): PostgresHost {
  const { docker, config, installationId, logger } = engine;
  const name = `shiponce-postgres-${installationId}`;
  const cluster = docker.getContainer(name);
  const Labels = labelsOf(engine);
  const info = recent(() => docker.info());
  const isDesktop = async () => (await info(Infinity)).OperatingSystem === 'Docker Desktop';
  const isRootless = async () => (await info(Infinity)).SecurityOptions?.includes('name=rootless');
  /** The rules that were last applied, and when they are due again. */
  let opening: { key: string; first: Promise<unknown>; dueAt: number } | undefined;

  async function image(): Promise<string> {
    const found = await findImage(engine, config.postgresImage);
    if (found) return found.Id;
    const pulled = await pullImage(engine, config.postgresImage).catch((error) => {
      if (error.code !== 'image_unavailable') throw error;
      throw new ShiponceError(
        'database_unavailable',
        `${error.message.split('\n')[0]}\nApps' databases need it. Let the engine reach its registry, or set SHIPONCE_POSTGRES_IMAGE to a PostgreSQL image that it has, or SHIPONCE_APP_DATABASE_URL to a cluster of your own.`,
      );
    });
    return pulled.Id;
  }

  async function create({ script, env, port }: ClusterLaunch): Promise<void> {
    const Image = await image();
    const Source = volumeOf(engine, 'postgres');
    await docker.createVolume({ Name: Source, Labels });
    const Mounts = [{ Type: 'volume' as const, Source, Target: CLUSTER }];
    const owning = await createContainer(engine, TOOL_PREFIX + uniqueSuffix(), {
      Image,
      Entrypoint: ['chown', 'postgres', CLUSTER],
      User: '0:0',
      Labels,
      HostConfig: { NetworkMode: 'none', UsernsMode: 'host', Mounts },
    });
    let said = '';
    const code = await usingContainer(owning, () => runToEnd(owning, (text) => (said += text)));
    if (code !== 0)
      throw new ShiponceError(
        'database_unavailable',
        `${config.postgresImage} is not a PostgreSQL image: ${said.trim()}. Correct SHIPONCE_POSTGRES_IMAGE.`,
      );

    const published = { [`${port}/tcp`]: [{ HostIp: LOOPBACK, HostPort: String(port) }] };
    await createContainer(engine, name, {
      Image,
      Entrypoint: ['sh', '-c', script],
      User: 'postgres',
      Env: Object.entries({ ...env, CLUSTER, LOCALE: 'C.UTF-8' }).map((pair) => pair.join('=')),
      Labels,
      ExposedPorts: { [`${port}/tcp`]: {} },
      StopSignal: 'SIGINT',
      HostConfig: {
        ...CONFINED,
        ...((await isDesktop()) ? { PortBindings: published } : ON_HOST),
        Mounts,
        ShmSize: 2 ** 30,
        RestartPolicy: { Name: 'unless-stopped' },
        LogConfig: { Type: 'json-file', Config: LOG_LIMITS },
      },
    }).catch(ignoring(409));
  }

  async function* runInContainer({ argv, env, input, signal }: ClientRun): AsyncGenerator<Buffer> {
    const desktop = await isDesktop();
    const variables = { ...env, ...(desktop && env?.PGHOST === LOOPBACK && { PGHOST: DESKTOP_HOST }) };
    // The sweep leaves a backup's tools for hours, as a large dump may take.
    const container = await createContainer(engine, TOOL_PREFIX + BACKUP_TOOL + uniqueSuffix(), {
      Image: await image(),
      Entrypoint: argv,
      User: 'postgres',
      Env: Object.entries(variables).map((pair) => pair.join('=')),
      Labels,
      OpenStdin: Boolean(input),
      StdinOnce: Boolean(input),
      HostConfig: {
        ...CONFINED,
        ...(env ? !desktop && ON_HOST : { NetworkMode: 'none' }),
        Memory: config.appMemoryMb * 2 ** 20,
        LogConfig: { Type: 'none', Config: {} },
      },
    });
    const sockets: Duplex[] = [];
    const end = () => removeContainer(container).catch(() => {});
    signal.addEventListener('abort', end);
    try {
      const socket = await attach(engine, container, { stdout: true, stderr: true });
      sockets.push(socket);
      const output = readAhead(container, socket);
      const stdin = input && (await attach(engine, container, { stdin: true }));
      if (stdin) sockets.push(stdin);
      signal.throwIfAborted();
      await container.start();
      let fault: unknown;
      if (input && stdin) {
        pipeline(input, stdin).catch((error) => {
          if (error instanceof ShiponceError) fault = error;
        });
      }
      let errors = '';
      for await (const whole of frames(output)) {
        for (const [stream, bytes] of whole) {
          if (stream === 'stdout') yield bytes;
          else errors = (errors + bytes).slice(-2000);
        }
      }
      signal.throwIfAborted();
      const { StatusCode } = await container.wait();
      if (StatusCode !== 0) throw fault ?? new Error(errors.trim() || `${argv[0]} failed with exit code ${StatusCode}`);
    } finally {
      signal.removeEventListener('abort', end);
      for (const socket of sockets) socket.destroy();
      await end();
    }
  }

  async function rulesFor({ host, port }: Endpoint, own: boolean): Promise<string[]> {
    const { bridges, machines } = await reach.sources();
    const addresses = await lookup(host, { family: 4, all: true }).catch(() => []);
    return addresses
      .toSorted((a, b) => a.address.localeCompare(b.address))
      .flatMap(({ address }) => {
        // By where it was sent, in case the engine forwards that port to a container.
        const to = `-p tcp -m conntrack --ctdir ORIGINAL --ctorigdst ${address} --ctorigdstport ${port}`;
        const fromApps = [...Object.values(BRIDGES).map((bridge) => `${bridge}+`), ...bridges].map(
          (each) => `-i ${each}`,
        );
        const fromServers = own ? ['-i lo', ...machines.map((each) => `-s ${each}`)] : [];
        const accepted = [...fromApps, ...fromServers].map((from) => `${from} ${to} -j ACCEPT`);
        return own ? [...accepted, `${to} ${REFUSE}`] : accepted;
      });
  }

  return {
    async place() {
      if (await isDesktop()) return { host: LOOPBACK, appHost: DESKTOP_HOST, listen: '*' };
      const gateway = (await docker.getNetwork('bridge').inspect().catch(ignoring(404)))?.IPAM?.Config?.[0];
      // The engine leaves the gateway out of the default bridge's description until it has restarted once.
      const address =
        gateway?.Gateway || gateway?.Subnet?.replace(/\d+(?=\/)/, (last) => String(Number(last) + 1)).split('/')[0];
      if (address && !(await isRootless()))
        return { host: LOOPBACK, appHost: address, listen: `${LOOPBACK},${address}` };
      throw new ShiponceError(
        'database_unavailable',
        'Containers cannot reach a database on this machine, as its Docker engine is rootless or has no default bridge. Set SHIPONCE_APP_DATABASE_URL to a PostgreSQL cluster at an address that they can reach.',
      );
    },

    async launch(request) {
      const found = await cluster.inspect().catch(ignoring(404));
      if (found?.State.Running && !found.State.Restarting) return;
      // One that has only been created may be another process's, about to start.
      if (found && found.State.Status !== 'created') await removeContainer(cluster);
      if (found?.State.Status !== 'created') await create(request);
      await cluster.start().catch(ignoring(304));
      await execute(cluster, () => {}, { Cmd: ['sh', '-c', TRUST_PGVECTOR], User: '0:0' }).catch(ignoring(409));
    },

    async failure() {
      const found = await cluster.inspect().catch(ignoring(404));
      if (!found) return 'Its container was removed.';
      if (found.State.Running && !found.State.Restarting) return undefined;
      const asked = { stdout: true, stderr: true, tail: 12 };
      const logs = await getStream(docker, `/containers/${name}/logs`, asked).catch(ignoring(404, 409));
      if (!logs) return 'Its container was removed.';
      let output = '';
      for await (const piece of framedText(logs)) output += piece;
      return output;
    },

    async stop() {
      await cluster.stop({ t: 120 }).catch(ignoring(304, 404));
      await removeContainer(cluster);
    },

    async admit(endpoint, { own }) {
      if ((await isDesktop()) || (await isRootless())) return;
      const chain = `SHIPONCE-DB-${createHash('sha256').update(installationId).digest('hex').slice(0, 12)}`;
      const command = openingCommand(chain, await rulesFor(endpoint, own));
      const key = JSON.stringify(command);
      // Where no rule can be applied, none is in the way either, and only the admin's own code runs.
      const apply = () =>
        reach.apply(command).catch((error) => {
          logger.warn({ reason: reasonOf(error) }, "The firewall could not be opened for apps' databases");
          if (opening) opening.dueAt = performance.now() + RETRY_MS;
        });
      const dueAt = performance.now() + RULES_REFRESH_MS;
      if (opening?.key !== key) opening = { key, first: apply(), dueAt };
      else if (performance.now() > opening.dueAt) {
        // No start waits for rules that are only being put back.
        opening.dueAt = dueAt;
        void apply();
      }
      await opening.first;
    },

    async *run(run) {
      // The machine's own program starts sooner, but a user's file is read only in a container.
      const folder = run.env && (await findClient(run));
      yield* folder ? runOwnClient(run, folder) : runInContainer(run);
    },
  };
}
