import { collectEnded } from '../data/files/collect.js';
import { GATEWAY_SILENT_MS, type GatewayState, waitForGateways } from '../routing/acknowledgements.js';
import type { InstanceState } from '../runtimes/runtime.js';
import { endInstance } from './end-instance.js';
import type { Hosting } from './hosting.js';

/** Between SIGTERM and SIGKILL. */
export const GRACE_SECONDS = 10;
/** A request that is still open this long after a switch is cut off. */
const LONGEST_DRAIN_MS = 15 * 60_000;

/**
 * Drains and stops the instances that no row names. That one rule covers replaced, failed, sleeping and orphaned
 * instances alike, and needs no memory that a crash could lose.
 */
export class Retirement {
  readonly #hosting: Hosting;
  readonly #retiring = new Map<string, { hurry: AbortController; done: Promise<void> }>();
  /** Names of instances for whose end visitors are held. */
  readonly #urgent = new Set<string>();
  #closed = false;

  constructor(hosting: Hosting) {
    this.#hosting = hosting;
  }

  /** Begins to retire them, given a list that was made before this call: a row is written before its instance starts. */
  async retireUnnamed(listed: InstanceState[]): Promise<void> {
    for (const instance of await this.#unnamed(listed)) {
      this.#retire(instance, listed).done.catch((error) =>
        this.#hosting.logger.warn({ err: error }, 'An old instance was not stopped yet'),
      );
    }
  }

  /**
   * Resolves when the project's unnamed instances, or the chosen ones among them, are gone and their files are in volumes.
   * Something waits to take their place, so requests get only the drain period.
   */
  async retireAtOnce(projectId: string, signal: AbortSignal, chosen = (_instance: InstanceState) => true) {
    const { runtime, config } = this.#hosting;
    const listed = (await runtime.running.list()).filter((instance) => instance.projectId === projectId);
    const retiring = (await this.#unnamed(listed.filter(chosen))).map((instance) => {
      this.#urgent.add(instance.name);
      return this.#retire(instance, listed);
    });
    const timer = setTimeout(() => {
      for (const { hurry } of retiring) hurry.abort();
    }, config.drainSeconds * 1000);
    await Promise.all(retiring.map(({ done }) => done)).finally(() => clearTimeout(timer));
    await collectEnded(this.#hosting, projectId);
    signal.throwIfAborted();
  }

  /** Leaves instances that are still draining to the next orchestrator. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const { hurry } of this.#retiring.values()) hurry.abort();
    await Promise.allSettled([...this.#retiring.values()].map(({ done }) => done));
  }

  async #unnamed(listed: InstanceState[]): Promise<InstanceState[]> {
    if (listed.length === 0) return [];
    const rows = await this.#hosting.database.db
      .selectFrom('instances')
      .select('name')
      .where('name', 'is not', null)
      .execute();
    const named = new Set(rows.map((row) => row.name));
    return listed.filter((instance) => !named.has(instance.name));
  }

  #retire(instance: InstanceState, listed: InstanceState[]) {
    const known = this.#retiring.get(instance.name);
    if (known) return known;
    const hurry = new AbortController();
    const retiring = {
      hurry,
      done: this.#drainAndStop(instance, listed, hurry).finally(() => {
        this.#retiring.delete(instance.name);
        this.#urgent.delete(instance.name);
      }),
    };
    this.#retiring.set(instance.name, retiring);
    return retiring;
  }

  async #drainAndStop(instance: InstanceState, listed: InstanceState[], hurry: AbortController): Promise<void> {
    const { config } = this.#hosting;
    if (instance.running && !this.#closed) {
      const longestMs = Math.max(LONGEST_DRAIN_MS, config.drainSeconds * 1000, config.silentGatewaySeconds * 1000);
      const timer = setTimeout(() => hurry.abort(), longestMs);
      try {
        await this.#drain(instance, listed, hurry.signal);
      } catch (error) {
        if (!hurry.signal.aborted) throw error;
      } finally {
        clearTimeout(timer);
      }
    }
    if (!this.#closed) await endInstance(this.#hosting, instance.name, GRACE_SECONDS);
  }

  /** Waits until no gateway has a request open that needs the instance, or may still send it one. */
  async #drain({ name, projectId, service }: InstanceState, listed: InstanceState[], signal: AbortSignal) {
    const { database, config } = this.#hosting;
    // An instance's name begins with the id of the deployment that it was started for.
    const origin = await database.db
      .selectFrom('deployments as d')
      .leftJoin('services as s', (join) => join.onRef('s.release_id', '=', 'd.release_id').on('s.name', '=', service))
      .select(['d.created_at', 'd.finished_at', 'd.promoted_at', 's.type'])
      .where('d.id', '=', name.split('-', 1).join())
      .executeTakeFirst();
    const neverLive = origin && origin.finished_at !== null && origin.promoted_at === null;
    if (neverLive || origin?.type === 'worker') return;

    // Requests to any of the project's services may be using a private one.
    const needing =
      origin?.type === 'web' ? [name] : listed.filter((each) => each.projectId === projectId).map((each) => each.name);
    const isPatient = (gateway: GatewayState) =>
      !this.#urgent.has(name) &&
      gateway.silentMs < config.silentGatewaySeconds * 1000 &&
      gateway.seenAt + GATEWAY_SILENT_MS > (origin?.created_at ?? 0);
    await waitForGateways(database, signal, { instances: needing, isPatient });
  }
}
