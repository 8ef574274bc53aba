import type { Route, RouteChange, ServerTarget } from '../../routing/route.js';
import type { MainCalls } from '../protocol.js';
import { type PageName, sendPage } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';
import { Exchange, type ExchangeDeps } from './exchange.js';
import { Instance } from './instance.js';
import { WaitingRoom } from './waiting-room.js';

/** Failed starts in a row after which visitors are told, and no longer kept waiting. */
const CRASH_LOOP = 3;

interface Deps extends Omit<ExchangeDeps, 'onUnsent'> {
  main: MainCalls;
  /** Serves a request that waited by the route that its project has now. */
  reroute(visit: Visit, projectId: string): void;
}

/** Passes requests to the instances of server apps, and holds them while there is none. */
export class Apps {
  /** The instances that take requests, by project. */
  readonly #routed = new Map<string, Instance[]>();
  readonly #wokenAhead = new WeakSet<Route>();
  readonly #draining = new Set<Instance>();
  readonly #room: WaitingRoom;
  readonly #waitingSince = new WeakMap<Visit, number>();
  readonly #exchangeDeps: ExchangeDeps;

  constructor(private readonly deps: Deps) {
    this.#room = new WaitingRoom(deps.reroute);
    this.#exchangeDeps = { ...deps, onUnsent: (visit, instance) => this.#unsent(visit, instance) };
  }

  get held(): number {
    return this.#room.size;
  }

  draining(): string[] {
    return [...this.#draining].map((instance) => instance.name);
  }

  /** Switches all of a project's services before any held request is tried again. */
  apply({ projectId, route }: RouteChange): void {
    const drainMs = this.deps.settings.drainSeconds * 1000;
    const before = this.#routed.get(projectId) ?? [];
    const servers = route?.targets.filter((target) => target.type === 'server') ?? [];
    const routed: Instance[] = [];
    for (const target of servers) {
      const { instance: name, state, addresses } = target;
      if (!route || name === null || state !== 'ready' || addresses.length === 0) continue;
      const instance = before.find((known) => known.name === name) ?? this.#instanceNamed(name, route, target);
      instance.follow(route, target, drainMs);
      routed.push(instance);
    }
    if (routed.length > 0) this.#routed.set(projectId, routed);
    else this.#routed.delete(projectId);

    for (const instance of before.filter((known) => !routed.includes(known))) {
      this.#draining.add(instance);
      instance.retire(drainMs);
    }
    // Visitors are held until the old instance has let go of its volume, so its streams get no grace.
    for (const { service } of servers.filter((target) => target.state === 'paused')) {
      for (const instance of this.#draining) {
        if (instance.route.projectId === projectId && instance.target.service === service) instance.endStreams();
      }
    }
    this.#room.release(projectId);
  }

  serve(visit: Visit, { projectId }: Route, target: ServerTarget): void {
    const instance = this.#routed.get(projectId)?.find((routed) => routed.target === target);
    const coding = visit.request.headers['transfer-encoding'];
    if (coding !== undefined && coding.toLowerCase() !== 'chunked') sendPage(visit, 'unknownCoding');
    else if (instance) new Exchange(visit, instance, this.#exchangeDeps).start();
    else if (target.failures >= CRASH_LOOP && (target.state === 'down' || target.state === 'starting')) {
      sendPage(visit, 'crashing');
    } else {
      // The room empties at each retry, so a wake that was lost is asked for again.
      if (target.state === 'asleep' && !this.#room.has(projectId, target.service)) this.deps.main.wake(projectId);
      this.#hold(visit, projectId, target, 'starting');
    }
  }

  /** Wakes a sleeping app whose page is being loaded, so that it starts before the page's first call to it. */
  wakeAhead(route: Route): void {
    const asleep = route.targets.some((target) => target.type === 'server' && target.state === 'asleep');
    if (!asleep || this.#wokenAhead.has(route)) return;
    this.#wokenAhead.add(route);
    this.deps.main.wake(route.projectId);
  }

  endStreams(): void {
    for (const instance of [...[...this.#routed.values()].flat(), ...this.#draining]) instance.endStreams();
  }

  close(): void {
    for (const instance of [...this.#routed.values()].flat()) instance.retire(0);
  }

  #instanceNamed(name: string, route: Route, target: ServerTarget): Instance {
    const { main } = this.deps;
    const returning = [...this.#draining].find((instance) => instance.name === name);
    if (returning && this.#draining.delete(returning)) return returning;
    return new Instance(name, route, target, {
      keepAwake: (projectId) => main.keepAwake(projectId),
      suspect: (instance) => main.suspect(instance),
      drained: (instance) => {
        if (this.#draining.delete(instance)) main.drained();
      },
    });
  }

  /** The request waits as for a start, because an instance that refuses is reported and then restarted. */
  #unsent(visit: Visit, instance: Instance): void {
    const { projectId } = instance.route;
    const first = !this.#waitingSince.has(visit);
    if (first) this.#waitingSince.set(visit, performance.now());
    if (instance.retired || (first && instance.hasSoundAddress)) this.deps.reroute(visit, projectId);
    else this.#hold(visit, projectId, instance.target, 'noAnswer');
  }

  #hold(visit: Visit, projectId: string, { service }: ServerTarget, whenLate: PageName): void {
    const since = this.#waitingSince.get(visit) ?? performance.now();
    this.#waitingSince.set(visit, since);
    if (performance.now() - since > this.deps.settings.holdSeconds * 1000) sendPage(visit, whenLate);
    else if (!this.#room.hold(visit, projectId, service)) sendPage(visit, 'crowded');
  }
}
