import type { Container, ContainerCreateOptions, ContainerInfo, ContainerInspectInfo } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import { hostsOf } from '../peers.js';
import type { InstanceSpec, InstanceState, Running } from '../runtime.js';
import { BRIDGES, randomAddress } from './bridges.js';
import { createContainer, removeContainer } from './containers.js';
import { type Engine, getStream, ignoring, reasonOf, statusOf } from './engine.js';
import { failingCheckOf } from './health-check.js';
import { toldAt } from './launch.js';
import { socketsIn } from './listeners.js';
import {
  engineNameOf,
  INSTANCE_PREFIXES,
  identify,
  instanceLabelsOf,
  labelledAs,
  ours,
  PORT_LABEL,
  PROJECT_LABEL,
  UNLABELLED_PREFIX,
} from './names.js';
import { repeat } from './repeat.js';
import { framedText, readProgress } from './streams.js';
import type { Workshop } from './workshop.js';

const ADDRESS_TRIES = 8;
const ANY_HOST = ['0.0.0.0', '[::]'];

type Instances = Pick<Running, 'start' | 'inspect' | 'list' | 'listeners' | 'watch' | 'output' | 'halt' | 'stop'> & {
  find(name: string): Promise<Container>;
};

/** Apps as containers. Nothing restarts them but the orchestrator, which first puts the firewall rules in place. */
export function createInstances(engine: Engine, workshop: Workshop): Instances {
  const { docker } = engine;

  async function find(name: string): Promise<Container> {
    const listed = await docker.listContainers({ all: true, filters: labelledAs(engine, name) });
    return docker.getContainer(listed.find(isInstance)?.Id ?? UNLABELLED_PREFIX + name);
  }
  const details = async (name: string) => (await find(name)).inspect().catch(ignoring(404));

  async function start(spec: InstanceSpec): Promise<void> {
    const access = await workshop.networking.access();
    const { options, bridge, port } = await workshop.containerFor(spec, spec.service.start, 'instance');
    const request: ContainerCreateOptions = { ...options, Labels: instanceLabelsOf(engine, spec, port) };
    if (port && access === 'loopback') {
      request.ExposedPorts = { [`${port}/tcp`]: {} };
      request.HostConfig = { ...options.HostConfig, PortBindings: { [`${port}/tcp`]: [{ HostIp: '127.0.0.1' }] } };
    }
    const engineName = engineNameOf(engine, spec);
    const EndpointConfig = { Aliases: hostsOf(spec.service) };

    async function launch(network?: string): Promise<void> {
      for (let tries = 1; ; tries++) {
        const NetworkingConfig = {
          EndpointsConfig: { [bridge.name]: { IPAMConfig: { IPv4Address: randomAddress(bridge) } } },
        };
        try {
          const container = await createContainer(engine, engineName, { ...request, NetworkingConfig });
          if (network) await docker.getNetwork(network).connect({ Container: container.id, EndpointConfig });
          await container.start();
          return;
        } catch (error) {
          if (error instanceof ShiponceError) throw error;
          await removeContainer(docker.getContainer(engineName));
          const taken = statusOf(error) === 409 || /address already in use/i.test(reasonOf(error));
          if (taken && tries < ADDRESS_TRIES) continue;
          throw new ShiponceError('start_failed', `The app's container could not start: ${reasonOf(error)}`);
        }
      }
    }
    await workshop.networks.join(spec, launch);
  }

  function instanceOf(found: ContainerInspectInfo): InstanceState {
    const { Name, State, Config, NetworkSettings, Created } = found;
    const published = NetworkSettings.Ports?.[`${Config.Labels[PORT_LABEL]}/tcp`]?.[0]?.HostPort;
    const state = runningInstance(Name, Config.Labels, addressIn(NetworkSettings), published);
    if (State.Running) return { ...state, failingCheck: failingCheckOf(found) };
    const pending = State.Status === 'created' && Date.now() - Date.parse(Created) < 30_000;
    return { ...state, addresses: [], running: pending, pending, exit: pending ? undefined : exitOf(found) };
  }

  async function inspect(name: string): Promise<InstanceState | undefined> {
    const found = await details(name);
    return found && instanceOf(found);
  }

  async function list(): Promise<InstanceState[]> {
    const containers = await docker.listContainers({
      all: true,
      filters: { ...ours(engine), name: INSTANCE_PREFIXES },
    });
    const states: InstanceState[] = [];
    for (const { Id, Names, Labels, State, NetworkSettings, Ports } of containers.filter(isInstance)) {
      if (State === 'running') {
        const published = Ports?.find(({ PublicPort }) => PublicPort)?.PublicPort;
        states.push(runningInstance(Names[0] ?? '', Labels, addressIn(NetworkSettings), published));
      } else {
        const found = await docker.getContainer(Id).inspect().catch(ignoring(404));
        if (found) states.push(instanceOf(found));
      }
    }
    return states;
  }

  return {
    find,
    start,
    inspect,
    list,

    async listeners(name) {
      const found = await details(name);
      if (!found?.State.Running) return [];
      const ip = addressIn(found.NetworkSettings);
      const direct = (await workshop.networking.access()) === 'direct';
      const [told] = instanceOf(found).addresses;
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
        await readProgress(events, ({ Actor }) => isInstanceName(Actor?.Attributes.name) && onChange());
      });
    },

    async *output(name, { lines, follow }) {
      const options = { stdout: true, stderr: true, tail: lines, follow: Boolean(follow) };
      try {
        yield* framedText(await getStream(docker, `/containers/${(await find(name)).id}/logs`, options, follow));
      } catch (error) {
        if (!follow?.aborted) ignoring(404, 409)(error);
      }
    },

    async halt(name, graceSeconds) {
      await (await find(name)).stop({ t: Math.ceil(graceSeconds) }).catch(ignoring(304, 404, 409));
    },

    async stop(name, graceSeconds) {
      const found = await details(name);
      if (!found) return;
      const container = docker.getContainer(found.Id);
      await container.stop({ t: Math.ceil(graceSeconds) }).catch(ignoring(304, 404, 409));
      await removeContainer(container);
      if (Object.keys(found.NetworkSettings.Networks).length > 1)
        await workshop.networks.removeIfUnused(found.Config.Labels[PROJECT_LABEL] ?? '');
    },
  };
}

const isInstanceName = (name = '') => INSTANCE_PREFIXES.some((prefix) => name.startsWith(prefix));
/** The engine's name filter also matches the middle of a name. */
const isInstance = ({ Names }: ContainerInfo) => isInstanceName(Names[0]?.slice(1));

/** Its address on the shared bridge, as the host is not on a project's own network. */
const addressIn = ({ Networks }: { Networks: Record<string, { IPAddress: string }> }) =>
  Object.values(BRIDGES)
    .map((bridge) => Networks?.[bridge]?.IPAddress)
    .find(Boolean);

function runningInstance(
  path: string,
  labels: Record<string, string>,
  ip?: string,
  published?: string | number,
): InstanceState {
  const port = labels[PORT_LABEL];
  const addresses = published ? [`127.0.0.1:${published}`] : ip && port ? [`${ip}:${port}`] : [];
  return { ...identify(path.slice(1), labels), running: true, addresses, told: toldAt(port) };
}

function exitOf({ State, HostConfig }: ContainerInspectInfo): string {
  if (State.OOMKilled) return `out of memory at its limit of ${(HostConfig.Memory ?? 0) / 2 ** 20} MB`;
  return State.Status === 'created' ? 'never started' : `exit code ${State.ExitCode}`;
}
