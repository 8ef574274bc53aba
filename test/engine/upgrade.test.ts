import { test } from 'vitest';
import { upgradeUnderLoad } from '../scenarios/upgrade.js';
import { hasReleased } from '../support/released.js';
import { DOCKER, engineServer } from './engine.js';

test.skipIf(!hasReleased)('an app stays up in its container through an upgrade', { timeout: 300_000 }, () =>
  upgradeUnderLoad((settings) => engineServer({ ...DOCKER, ...settings })),
);
