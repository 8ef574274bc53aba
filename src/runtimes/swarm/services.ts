import { setTimeout as delay } from 'node:timers/promises';
import { type Engine, getStream, ignoring } from '../docker/engine.js';
import { APP_PREFIX, ours } from '../docker/names.js';
import { repeat } from '../docker/repeat.js';
import { framedText } from '../docker/streams.js';
import type { InstanceState, Running } from '../runtime.js';
import { findService, hasEnded, isDown, listNodes, listServices, listTasks, type SwarmTask } from './cluster.js';
import { logsOf } from './jobs.js';
import { instanceOf } from './service-state.js';
import { GRACE_SECONDS } from './task-template.js';

const WATCH_EVERY_MS = 500;
/** Time for Swarm to notice that a node has gone. */
const NODE_LOSS_SECONDS = 30;
const REAP_MS = 3000;

type Services = Pick<Running, 'inspect' | 'list' | 'watch' | 'output' | 'stop'>;

/** Reads and ends the services that run apps. */
export function createServices(engine: Engine): Services {
  const { docker } = engine;

  async function inspect(name: string): Promise<InstanceState | undefined> {
    const service = await findService(engine, APP_PREFIX + name);
    if (!service) return undefined;
    return instanceOf(
      service,
      ...(await Promise.all([listTasks(engine, { service: [service.ID] }), listNodes(engine)])),
    );
  }

  async function list(): Promise<InstanceState[]> {
    const services = await listServices(engine, { ...ours(engine), name: [APP_PREFIX] });
    if (services.length === 0) return [];
    const [tasks, nodes] = await Promise.all([listTasks(engine, ours(engine)), listNodes(engine)]);
    const byService = new Map(services.map(({ ID }) => [ID, [] as SwarmTask[]]));
    for (const task of tasks) byService.get(task.ServiceID)?.push(task);
    return services.map((service) => instanceOf(service, byService.get(service.ID) ?? [], nodes));
  }

  /** Scales to nothing before it removes, as only then can the end of the tasks be awaited. */
  async function stop(name: string, graceSeconds: number): Promise<void> {
    const started = performance.now();
    let endedAt: number | undefined;
    for (;;) {
      const service = await findService(engine, APP_PREFIX + name);
      if (!service) return;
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
    await docker
      .getService(APP_PREFIX + name)
      .remove()
      .catch(ignoring(404));
  }

  async function* follow(name: string, lines: number, signal: AbortSignal): AsyncGenerator<string> {
    // The engine follows a service for ever, whatever becomes of it.
    const ended = new AbortController();
    const until = AbortSignal.any([signal, ended.signal]);
    void repeat(engine, 1000, until, async () => {
      if (!(await inspect(name))?.running) await delay(1000).then(() => ended.abort());
    });
    try {
      const options = { stdout: true, stderr: true, tail: lines, follow: true };
      yield* framedText(await getStream(docker, `/services/${APP_PREFIX}${name}/logs`, options, until));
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
      if (options.follow) return yield* follow(name, options.lines, options.follow);
      const text = await logsOf(engine, `/services/${APP_PREFIX}${name}`, options.lines);
      if (text)
        yield text
          .split(/(?<=\n)/)
          .slice(-options.lines)
          .join('');
    },
  };
}
