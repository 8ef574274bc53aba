import type { RouteChange, ServerRoute } from '../../routing/route.js';
import type { MainCalls } from '../protocol.js';
import { type PageName, sendPage } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';
import { Exchange, type ExchangeDeps } from './exchange.js';
import { Instance } from './instance.js';
import { WaitingRoom } from './waiting-room.js';

/** Failed starts in a row after which visitors are told, and no longer kept waiting. */
const CRASH_LOOP = 3;
/** How long an instance that is said to be ready may refuse connections before visitors are told. */
const REFUSED_MS = 15_000;

interface Deps extends Omit<ExchangeDeps, 'onUnsent'> {
  main: MainCalls;
  /** Serves a request that waited by the route that its project has now. */
  reroute(visit: Visit, projectId: string): void;
}

/** Passes requests to the instances of server apps, and holds them while there is none. */
export class Apps {
  readonly #routed = new Map<string, Instance>();
  readonly #draining = new Set<Instance>();
  readonly #room: WaitingRoom;
  readonly #waits = new WeakMap<Visit, { since: number; refusedSince?: number }>();
  readonly #exchangeDeps: ExchangeDeps;

  constructor(private readonly deps: Deps) {
    this.#room = new WaitingRoom((visit, projectId) => this.#retry(visit, projectId));
    this.#exchangeDeps = { ...deps, onUnsent: (visit, instance) => this.#unsent(visit, instance) };
  }

  get held(): number {
    return this.#room.size;
  }

  draining(): string[] {
    return [...this.#draining].map((instance) => instance.name);
  }

  apply({ projectId, route: changed }: RouteChange): void {
    const route = changed?.type === 'server' ? changed : undefined;
    const name = route?.state === 'ready' && route.addresses.length > 0 ? route.instance : null;
    const drainMs = this.deps.settings.drainSeconds * 1000;
    const before = this.#routed.get(projectId);
    if (before && before.name !== name) {
      this.#routed.delete(projectId);
      this.#draining.add(before);
      before.retire(drainMs);
    }
    if (route && name !== null) {
      const instance = this.#routed.get(projectId) ?? this.#instanceNamed(name, route);
      instance.follow(route, drainMs);
      this.#routed.set(projectId, instance);
    }
    // Visitors are held until the old instance has let go of its volume, so its streams get no grace.
    if (route?.state === 'paused') {
      for (const instance of this.#draining) if (instance.route.projectId === projectId) instance.endStreams();
    }
    this.#room.release(projectId);
  }

  serve(visit: Visit, route: ServerRoute): void {
    const instance = this.#routed.get(route.projectId);
    const coding = visit.request.headers['transfer-encoding'];
    if (coding !== undefined && coding.toLowerCase() !== 'chunked') sendPage(visit, 'unknownCoding');
    else if (instance) new Exchange(visit, instance, this.#exchangeDeps).start();
    else if (route.failures >= CRASH_LOOP && (route.state === 'down' || route.state === 'starting')) {
      sendPage(visit, 'crashing');
    } else {
      // The room empties at each retry, so a wake that was lost is asked for again.
      if (route.state === 'asleep' && !this.#room.has(route.projectId)) this.deps.main.wake(route.projectId);
      this.#waitOf(visit).refusedSince = undefined;
      this.#hold(visit, route.projectId, 'starting');
    }
  }

  endStreams(): void {
    for (const instance of [...this.#routed.values(), ...this.#draining]) instance.endStreams();
  }

  close(): void {
    for (const instance of this.#routed.values()) instance.retire(0);
  }

  #instanceNamed(name: string, route: ServerRoute): Instance {
    const { main } = this.deps;
    const returning = [...this.#draining].find((instance) => instance.name === name);
    if (returning && this.#draining.delete(returning)) return returning;
    return new Instance(name, route, {
      keepAwake: (projectId) => main.keepAwake(projectId),
      drained: (instance) => {
        if (this.#draining.delete(instance)) main.drained();
      },
    });
  }

  #retry(visit: Visit, projectId: string): void {
    const instance = this.#routed.get(projectId);
    if (instance) this.serve(visit, instance.route);
    else this.deps.reroute(visit, projectId);
  }

  #unsent(visit: Visit, instance: Instance): void {
    const { projectId } = instance.route;
    const wait = this.#waitOf(visit);
    const first = wait.refusedSince === undefined;
    wait.refusedSince ??= performance.now();
    if (performance.now() - wait.refusedSince > REFUSED_MS) sendPage(visit, 'noAnswer');
    else if (instance.retired || (first && instance.hasSoundAddress)) this.#retry(visit, projectId);
    else this.#hold(visit, projectId, 'noAnswer');
  }

  #hold(visit: Visit, projectId: string, whenLate: PageName): void {
    const waited = performance.now() - this.#waitOf(visit).since;
    if (waited > this.deps.settings.holdSeconds * 1000) sendPage(visit, whenLate);
    else if (!this.#room.hold(visit, projectId)) sendPage(visit, 'crowded');
  }

  #waitOf(visit: Visit) {
    const wait = this.#waits.get(visit) ?? { since: performance.now(), refusedSince: undefined };
    this.#waits.set(visit, wait);
    return wait;
  }
}
