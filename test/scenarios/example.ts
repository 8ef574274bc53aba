import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { visit } from '../support/visit.js';
import { pressThreeTimes } from './whole-releases.js';

const EXAMPLE = join(import.meta.dirname, '../../examples/whole-app');

/** Publishes examples/whole-app, whose builds install Vite and Express from the server's npm registry. */
export async function publishExample(server) {
  const paths = readdirSync(EXAMPLE, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(EXAMPLE, join(entry.parentPath, entry.name)))
    .filter((path) => !/\/(node_modules|dist)\//.test(path));
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(EXAMPLE, path), 'utf8')]));

  const { url, log, warnings } = await pressThreeTimes(server, files);

  expect(warnings).toEqual([]);
  expect(log.match(/^\[.*(?= added \d+ packages)/gm).sort(), log).toEqual(['[api, watcher, digest]', '[web]']);
  expect(log.match(/modules transformed/g)).toHaveLength(1);
  const [script] = (await visit(url)).text.match(/\/assets\/[^"]+\.js/);
  expect((await visit(url, script)).text).toContain('/api/moon');
  expect(JSON.parse((await visit(url, '/api/moon')).text)[0]).toHaveProperty('phase');
  expect((await server.api('GET', '/v1/projects/shop/logs')).body).toContain('The phase is now');
}
