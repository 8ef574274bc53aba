import { setTimeout as delay } from 'node:timers/promises';
import type { Hosting } from './hosting.js';
import { readInUse, readSourcesInUse } from './in-use.js';
import { deleteExpiredPreviews, projectsToPrune, pruneExpired, pruneProject } from './prune.js';

const ROUND_MS = 1000;
/** Sources that were just used are spared for a few seconds, so an account is tidied once more when it has gone quiet. */
const SETTLE_MS = 6000;
const FULL_ROUND_MS = 10 * 60_000;
/** After each round it rests this many times as long, so that it never takes much from publishing. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 60_000;

/** Bounds disk use. It tidies after each deployment, and goes over everything at the start and now and then. */
export function startRetention(hosting: Hosting) {
  const { database, runtime, sources, logger } = hosting;
  const stopping = new AbortController();
  const { signal } = stopping;
  const projects = new Set<string>();
  const accounts = new Set<string>();
  const again = new Map<string, NodeJS.Timeout>();
  let nextFullRound = 0;

  const attempt = (step: Promise<unknown>) =>
    step.catch((error) => logger.warn({ err: error }, 'Retention will try a step again later'));

  async function each(ids: Set<string>, step: (id: string) => Promise<void>): Promise<void> {
    for (const id of [...ids]) {
      if (signal.aborted) return;
      ids.delete(id);
      await attempt(step(id));
    }
  }

  async function round(): Promise<void> {
    await attempt(deleteExpiredPreviews(hosting));
    if (performance.now() >= nextFullRound) {
      for (const { id } of await database.db.selectFrom('accounts').select('id').execute()) accounts.add(id);
      nextFullRound = performance.now() + FULL_ROUND_MS;
      await attempt(pruneExpired(hosting));
      for (const id of await projectsToPrune(hosting)) projects.add(id);
    }
    if (accounts.size === 0) return;
    await each(projects, (id) => pruneProject(hosting, id));
    await attempt(runtime.artifacts.sweep(() => readInUse(database)));
    await each(accounts, (id) => sources.collect(id, () => readSourcesInUse(database, id)));
  }

  const looping = (async () => {
    while (!signal.aborted) {
      const start = performance.now();
      await attempt(round());
      const rest = Math.min((performance.now() - start) * REST_FACTOR, LONGEST_REST_MS);
      await delay(Math.max(ROUND_MS, rest), undefined, { signal }).catch(() => {});
    }
  })();

  return {
    tidy({ accountId, projectId }: { accountId: string; projectId: string }): void {
      accounts.add(accountId);
      projects.add(projectId);
      clearTimeout(again.get(accountId));
      again.set(accountId, setTimeout(() => again.delete(accountId) && accounts.add(accountId), SETTLE_MS).unref());
    },
    async stop(): Promise<void> {
      stopping.abort();
      await looping;
    },
  };
}
