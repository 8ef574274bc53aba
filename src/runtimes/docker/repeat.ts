import { setTimeout as delay } from 'node:timers/promises';
import { type Engine, reasonOf } from './engine.js';

/** Runs a chore again and again until the signal aborts. A failure is logged when it first appears. */
export async function repeat({ logger }: Engine, pauseMs: number, signal: AbortSignal, chore: () => Promise<unknown>) {
  let logged: string | undefined;
  while (!signal.aborted) {
    try {
      await chore();
      logged = undefined;
    } catch (error) {
      if (!signal.aborted && logged !== reasonOf(error)) logger.warn(reasonOf(error));
      logged = reasonOf(error);
    }
    await delay(pauseMs, undefined, { signal, ref: false }).catch(() => {});
  }
}
