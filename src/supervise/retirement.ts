import { waitForGateways } from '../routing/acknowledgements.js';
import type { InstanceState } from '../runtimes/runtime.js';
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
      this.#retire(instance).done.catch((error) =>
        this.#hosting.logger.warn({ err: error }, 'An old instance was not stopped yet'),
      );
    }
  }

  /** Resolves when the project's unnamed instances are gone. Visitors are waiting, so requests get only the drain period. */
  async retireAtOnce(projectId: string, signal: AbortSignal): Promise<void> {
    const { runtime, config } = this.#hosting;
    const listed = (await runtime.running.list()).filter((instance) => instance.projectId === projectId);
    const retiring = (await this.#unnamed(listed)).map((instance) => {
      this.#urgent.add(instance.name);
      return this.#retire(instance);
    });
    const timer = setTimeout(() => {
      for (const { hurry } of retiring) hurry.abort();
    }, config.drainSeconds * 1000);
    await Promise.all(retiring.map(({ done }) => done)).finally(() => clearTimeout(timer));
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

  #retire(instance: InstanceState) {
    const known = this.#retiring.get(instance.name);
    if (known) return known;
    const hurry = new AbortController();
    const retiring = {
      hurry,
      done: this.#drainAndStop(instance, hurry).finally(() => {
        this.#retiring.delete(instance.name);
        this.#urgent.delete(instance.name);
      }),
    };
    this.#retiring.set(instance.name, retiring);
    return retiring;
  }

  async #drainAndStop({ name, running }: InstanceState, hurry: AbortController): Promise<void> {
    const { database, runtime, config } = this.#hosting;
    if (running && !this.#closed) {
      const patientUntil = performance.now() + config.drainSeconds * 1000;
      const isPatient = () => performance.now() < patientUntil && !this.#urgent.has(name);
      const timer = setTimeout(() => hurry.abort(), Math.max(LONGEST_DRAIN_MS, config.drainSeconds * 1000));
      try {
        await waitForGateways(database, hurry.signal, { instance: name, isPatient });
      } catch (error) {
        if (!hurry.signal.aborted) throw error;
      } finally {
        clearTimeout(timer);
      }
    }
    if (!this.#closed) await runtime.running.stop(name, GRACE_SECONDS);
  }
}
