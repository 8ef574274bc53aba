import { join } from 'node:path';
import pino from 'pino';
import { onTestFinished } from 'vitest';
import { nodeToolchain } from '../../../src/plan/languages/toolchains.js';
import { waitUntilReady } from '../../../src/runtimes/health.js';
import { createProcessRuntime } from '../../../src/runtimes/process/process-runtime.js';
import { folder, writeFiles } from '../../support/folders.js';

export const node = (script) => ({ argv: ['node', '-e', script], cwd: '' });

/** A real process runtime whose instances are stopped when the test ends. */
export function testRuntime(dataDir = folder()) {
  const runtime = createProcessRuntime({ config: { dataDir }, scope: 'test', logger: pino({ level: 'silent' }) });
  onTestFinished(async () => {
    for (const { name } of await runtime.running.list()) await runtime.running.stop(name, 0);
  });
  const logged = [];
  const attended = { log: (text) => logged.push(text), signal: new AbortController().signal };
  const work = (name) => ({ name, projectId: 'p1', trust: 'admin-token', env: {} });

  function build(name, steps = [], { files = {}, ...job } = {}) {
    const source = { checkout: async (directory) => writeFiles(directory, { 'package.json': '{}', ...files }) };
    return runtime.artifacts.build(
      { ...work(name), ...attended, source, ...job },
      { type: 'steps', toolchain: nodeToolchain(), dependencies: null, build: steps },
    );
  }

  async function start(name, command, release = {}) {
    const { artifact } = await build(name);
    await runtime.running.start({
      ...work(name),
      artifact,
      kept: release.volume && [{ path: `/app/${release.volume}`, volumeId: 'p1', inside: '' }],
      peers: [],
      service: { name: 'web', type: 'web', start: command, ...release },
    });
  }

  const healthy = (name, wait) =>
    waitUntilReady(
      runtime.running,
      name,
      { type: 'web', ...wait },
      { host: 'app.example', timeoutSeconds: 60, ...attended, ...wait },
    );

  async function output(name, options = { lines: 1000 }) {
    let text = '';
    for await (const piece of runtime.running.output(name, options)) text += piece;
    return text;
  }

  const path = (...parts) => join(dataDir, 'process', ...parts);
  return { runtime, dataDir, path, work, build, start, healthy, output, log: () => logged.join('') };
}
