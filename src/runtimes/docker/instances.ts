import type { ContainerCreateOptions, ContainerInspectInfo } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import type { InstanceSpec, InstanceState, Running } from '../runtime.js';
import { randomAddress } from './bridges.js';
import { createContainer, removeContainer } from './containers.js';
import { type Engine, getStream, ignoring, reasonOf, statusOf } from './engine.js';
import { toldAt } from './launch.js';
import { socketsIn } from './listeners.js';
import { APP_PREFIX, ours, PORT_LABEL, PROJECT_LABEL, SERVICE_LABEL } from './names.js';
import { repeat } from './repeat.js';
import { framedText, readProgress } from './streams.js';
import type { Workshop } from './workshop.js';

const ADDRESS_TRIES = 8;
const ANY_HOST = ['0.0.0.0', '[::]'];

type Instances = Pick<Running, 'start' | 'inspect' | 'list' | 'listeners' | 'watch' | 'output' | 'stop'>;

/** Apps as containers. Nothing restarts them but the orchestrator, which first puts the firewall rules in place. */
export function createInstances(engine: Engine, workshop: Workshop): Instances {
  const { docker } = engine;
  const containerOf = (name: string) => docker.getContainer(APP_PREFIX + name);
  const details = (name: string) => containerOf(name).inspect().catch(ignoring(404));

  async function start(spec: InstanceSpec): Promise<void> {
    const access = await workshop.networking.access();
    const { options, bridge, port } = await workshop.containerFor(spec, spec.service.start);
    const request: ContainerCreateOptions = {
      ...options,
      Labels: { ...options.Labels, [PORT_LABEL]: String(port), [SERVICE_LABEL]: spec.service.name },
    };
    if (access === 'loopback') {
      request.ExposedPorts = { [`${port}/tcp`]: {} };
      request.HostConfig = { ...options.HostConfig, PortBindings: { [`${port}/tcp`]: [{ HostIp: '127.0.0.1' }] } };
    }
    for (let tries = 1; ; tries++) {
      const NetworkingConfig = {
        EndpointsConfig: { [bridge.name]: { IPAMConfig: { IPv4Address: randomAddress(bridge) } } },
      };
      try {
        await (await createContainer(engine, APP_PREFIX + spec.name, { ...request, NetworkingConfig })).start();
        return;
      } catch (error) {
        if (error instanceof ShiponceError) throw error;
        await removeContainer(containerOf(spec.name));
        const taken = statusOf(error) === 409 || /address already in use/i.test(reasonOf(error));
        if (taken && tries < ADDRESS_TRIES) continue;
        throw new ShiponceError('start_failed', `The app's container could not start: ${reasonOf(error)}`);
      }
    }
  }

  async function inspect(name: string): Promise<InstanceState | undefined> {
    const found = await details(name);
    if (!found) return undefined;
    const { State, Config, NetworkSettings, Created } = found;
    const port = Config.Labels[PORT_LABEL];
    const published = NetworkSettings.Ports?.[`${port}/tcp`]?.[0]?.HostPort;
    const state = runningInstance(name, Config.Labels, addressIn(NetworkSettings), published);
    if (State.Running) return state;
    const starting = State.Status === 'created' && Date.now() - Date.parse(Created) < 30_000;
    return { ...state, addresses: [], running: starting, exit: starting ? undefined : exitOf(found) };
  }

  async function list(): Promise<InstanceState[]> {
    const containers = await docker.listContainers({ all: true, filters: { ...ours(engine), name: [APP_PREFIX] } });
    const states: (InstanceState | undefined)[] = [];
    for (const { Names, Labels, State, NetworkSettings, Ports } of containers) {
      const name = Names[0]?.slice(1 + APP_PREFIX.length) ?? '';
      const published = Ports?.find(({ PublicPort }) => PublicPort)?.PublicPort;
      states.push(
        State === 'running'
          ? runningInstance(name, Labels, addressIn(NetworkSettings), published)
          : await inspect(name),
      );
    }
    return states.filter((state) => state !== undefined);
  }

  return {
    start,
    inspect,
    list,

    async listeners(name) {
      const found = await details(name);
      if (!found?.State.Running) return [];
      const ip = addressIn(found.NetworkSettings);
      const direct = (await workshop.networking.access()) === 'direct';
      const [told] = (await inspect(name))?.addresses ?? [];
      return (await socketsIn(engine, found.Id, found.State.Pid)).map(({ host, port }) => {
        const bound = `${host}:${port}`;
        if (host !== ip && !ANY_HOST.includes(host)) return { bound };
        if (String(port) === found.Config.Labels[PORT_LABEL]) return { bound, address: told };
        return direct ? { bound, address: `${ip}:${port}` } : { bound };
      });
    },

    watch(onChange, signal) {
      workshop.tend(signal);
      void repeat(engine, 1000, signal, async () => {
        const filters = { ...ours(engine), type: ['container'], event: ['die'] };
        const events = await docker.getEvents({ filters, abortSignal: signal } as object);
        // Exits may have been missed while there was no connection.
        onChange();
        await readProgress(events, ({ Actor }) => Actor?.Attributes.name?.startsWith(APP_PREFIX) && onChange());
      });
    },

    async *output(name, { lines, follow }) {
      const options = { stdout: true, stderr: true, tail: lines, follow: Boolean(follow) };
      try {
        yield* framedText(await getStream(docker, `/containers/${APP_PREFIX}${name}/logs`, options, follow));
      } catch (error) {
        if (!follow?.aborted) ignoring(404, 409)(error);
      }
    },

    async stop(name, graceSeconds) {
      await containerOf(name)
        .stop({ t: Math.ceil(graceSeconds) })
        .catch(ignoring(304, 404, 409));
      await removeContainer(containerOf(name));
    },
  };
}

const addressIn = (settings: { Networks: Record<string, { IPAddress: string }> }) =>
  Object.values(settings.Networks ?? {})[0]?.IPAddress;

function runningInstance(
  name: string,
  labels: Record<string, string>,
  ip?: string,
  published?: string | number,
): InstanceState {
  const port = labels[PORT_LABEL];
  const addresses = published ? [`127.0.0.1:${published}`] : ip ? [`${ip}:${port}`] : [];
  return {
    name,
    projectId: labels[PROJECT_LABEL] ?? '',
    service: labels[SERVICE_LABEL] ?? ONLY_SERVICE,
    running: true,
    addresses,
    told: toldAt(port),
  };
}

function exitOf({ State, HostConfig }: ContainerInspectInfo): string {
  if (State.OOMKilled) return `out of memory at its limit of ${(HostConfig.Memory ?? 0) / 2 ** 20} MB`;
  return State.Status === 'created' ? 'never started' : `exit code ${State.ExitCode}`;
}
