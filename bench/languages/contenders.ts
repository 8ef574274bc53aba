import { setTimeout as delay } from 'node:timers/promises';
import { visit } from '../../test/support/visit.js';
import { time } from '../measure.js';

export const ROUNDS = 5;

export async function until(isSo: () => Promise<boolean>, pauseMs = 5): Promise<void> {
  const deadline = performance.now() + 120_000;
  while (!(await isSo().catch(() => false))) {
    if (performance.now() > deadline) throw new Error('The new version was never served.');
    await delay(pauseMs);
  }
}

/** Each contender's clean-up happens before the next one's clock starts. */
export const settled = (ms: number) => delay(1000, ms);

/** Publishes a new version of an app each round, and times that until a visitor gets it. */
export const publishing =
  (server, project: string, filesOf: (version: string) => Record<string, string>, path = '/') =>
  async (round: number) => {
    const version = `${project} ${round}`;
    const ms = await time(async () => {
      const { url, error } = await server.deploy(project, filesOf(version));
      if (error) throw new Error(`${error.message}\n${server.output().slice(-3000)}`);
      if (!(await visit(url, path)).text.includes(version)) throw new Error('The edit is not served.');
    });
    return settled(ms);
  };
