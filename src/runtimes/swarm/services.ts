import { setTimeout as delay } from 'node:timers/promises';
import { type Engine, getStream, ignoring } from '../docker/engine.js';
import { INSTANCE_PREFIXES, ours } from '../docker/names.js';
import type { PrivateNetworks } from '../docker/private-networks.js';
import { repeat } from '../docker/repeat.js';
import { framedText } from '../docker/streams.js';
import type { InstanceState, Running } from '../runtime.js';
import { findInstance, listNodes, listServices, listTasks, type SwarmTask } from './cluster.js';
import { endService } from './end-service.js';
import { logsOf } from './jobs.js';
import { instanceOf } from './service-state.js';

const WATCH_EVERY_MS = 500;

type Services = Pick<Running, 'inspect' | 'list' | 'watch' | 'output' | 'stop'>;

/** Reads and ends the services that run apps. */
export function createServices(engine: Engine, networks: PrivateNetworks): Services {
  const { docker } = engine;

  async function inspect(name: string): Promise<InstanceState | undefined> {
    const service = await findInstance(engine, name);
    if (!service) return undefined;
    return instanceOf(
      service,
      ...(await Promise.all([listTasks(engine, { service: [service.ID] }), listNodes(engine)])),
    );
  }

  async function list(): Promise<InstanceState[]> {
    const services = await listServices(engine, { ...ours(engine), name: INSTANCE_PREFIXES });
    if (services.length === 0) return [];
    const [tasks, nodes] = await Promise.all([listTasks(engine, ours(engine)), listNodes(engine)]);
    const byService = new Map(services.map(({ ID }) => [ID, [] as SwarmTask[]]));
    for (const task of tasks) byService.get(task.ServiceID)?.push(task);
    return services.map((service) => instanceOf(service, byService.get(service.ID) ?? [], nodes));
  }

  async function stop(name: string, graceSeconds: number): Promise<void> {
    const service = await findInstance(engine, name);
    if (service) await endService(engine, networks, service.ID, graceSeconds);
  }

  async function* follow(name: string, path: string, lines: number, signal: AbortSignal): AsyncGenerator<string> {
    // The engine follows a service for ever, whatever becomes of it.
    const ended = new AbortController();
    const until = AbortSignal.any([signal, ended.signal]);
    void repeat(engine, 1000, until, async () => {
      if (!(await inspect(name))?.running) await delay(1000).then(() => ended.abort());
    });
    try {
      const options = { stdout: true, stderr: true, tail: lines, follow: true };
      yield* framedText(await getStream(docker, `${path}/logs`, options, until));
    } catch (error) {
      if (!until.aborted) ignoring(404)(error);
    } finally {
      ended.abort();
    }
  }

  return {
    inspect,
    list,
    stop,

    // The engine's events leave out tasks on other nodes.
    watch(onChange, signal) {
      let known: string | undefined;
      void repeat(engine, WATCH_EVERY_MS, signal, async () => {
        const now = (await list())
          .map(({ name, running, addresses }) => `${name} ${running} ${addresses}`)
          .sort()
          .join();
        if (now !== known && !signal.aborted) onChange();
        known = now;
      });
    },

    async *output(name, options) {
      const service = await findInstance(engine, name);
      if (!service) return;
      const path = `/services/${service.ID}`;
      if (options.follow) return yield* follow(name, path, options.lines, options.follow);
      const text = await logsOf(engine, path, options.lines);
      if (text)
        yield text
          .split(/(?<=\n)/)
          .slice(-options.lines)
          .join('');
    },
  };
}
