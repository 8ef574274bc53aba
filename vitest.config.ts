import { defineConfig } from 'vitest/config';

// Suites in test/engine run inside the network namespace that test/support/with-engines makes.
const inEngine = Boolean(process.env.SHIPONCE_TEST_ENGINE);

export default defineConfig({
  test: {
    include: [inEngine ? `test/engine/**/*.${process.env.STAND_INS ? 'long' : 'test'}.ts` : 'test/**/*.test.{ts,tsx}'],
    exclude: inEngine ? [] : ['test/engine/**', '**/node_modules/**'],
    globalSetup: 'test/support/global-setup.ts',
    maxWorkers: inEngine ? 2 : 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});
