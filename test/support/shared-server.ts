import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { spawnServer } from './server-process.js';

/** One real server for all the tests of a file, which keep apart by project name. It is filled in before the first. */
export function sharedServer(settings = {}) {
  const server = {} as Awaited<ReturnType<typeof spawnServer>>;
  beforeAll(async () => {
    const SHIPONCE_DATA_DIR = mkdtempSync(join(tmpdir(), 'shiponce-test-'));
    Object.assign(server, await spawnServer({ SHIPONCE_DATA_DIR, ...settings }));
  });
  afterAll(async () => {
    await server.stop();
    rmSync(server.env.SHIPONCE_DATA_DIR, { recursive: true, force: true, maxRetries: 3 });
  });
  return server;
}
