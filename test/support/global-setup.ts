import { mkdtempSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { transpile } from '../../scripts/transpile.mjs';
import { hasPostgres, startPostgres } from './postgres.js';

/** Builds the source for tests that spawn it, and starts one PostgreSQL unless the caller has named one. */
export default async function setup() {
  const build = mkdtempSync(resolve('.build-'));
  process.on('exit', () => rmSync(build, { recursive: true, force: true }));
  await transpile(build);
  process.env.SHIPONCE_TEST_BUILD = build;

  if (process.env.SHIPONCE_TEST_POSTGRES_URL || !hasPostgres) return;
  const postgres = await startPostgres();
  process.env.SHIPONCE_TEST_POSTGRES_URL = postgres.url;
  return postgres.remove;
}
