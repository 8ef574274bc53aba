import type { Result } from '../../src/clients/sdk/index.js';

/** Turns a change that ended without taking effect into an error that a form can show. */
export async function mustShip(change: Promise<Result>): Promise<void> {
  const { shipped, outcome, deployment } = await change;
  if (!shipped)
    throw new Error(deployment.error?.message ?? `The change was ${outcome} before it took effect. Try again.`);
}
