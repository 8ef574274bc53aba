import { defineConfig } from 'vitest/config';

// Suites in test/engine run inside the network namespace that test/support/with-engines makes.
const inEngine = Boolean(process.env.SHIPONCE_TEST_ENGINE);
const NODE_LOSS = 'test/engine/node-loss.test.ts';

const project = (name: string, include: string, exclude: string[], groupOrder = 0) => ({
  test: {
    name,
    include: [include],
    exclude,
    sequence: { groupOrder },
    maxWorkers: inEngine ? 2 : 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});

function projects() {
  if (!inEngine) return [project('quick', 'test/**/*.test.{ts,tsx}', ['test/engine/**', '**/node_modules/**'])];
  if (process.env.STAND_INS) return [project('long', 'test/engine/**/*.long.ts', [])];
  // It pauses one node and stops the other for good, so it runs alone and last.
  return [project('engine', 'test/engine/**/*.test.ts', [NODE_LOSS]), project('node loss', NODE_LOSS, [], 1)];
}

export default defineConfig({ test: { globalSetup: 'test/support/global-setup.ts', projects: projects() } });
