import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { newId } from '../../src/database/ids.js';
import { nodeToolchain } from '../../src/plan/languages/toolchains.js';
import { chooseRuntime } from '../../src/runtimes/choose.js';
import { waitUntilReady } from '../../src/runtimes/health.js';
import { folder, writeFiles } from '../support/folders.js';
import { filesUnder } from '../support/sources.js';

export const node = (...argv) => ({ argv: ['node', ...argv], cwd: '' });
export const shell = (script) => ({ argv: ['sh', '-c', script], cwd: '' });
export const workName = () => `${newId('d')}-1`;
export const keeping =
  (kept = {}) =>
  async () => ({ work: new Set(), artifacts: new Set(), projectIds: new Set(), ...kept });

/** Answers each request with the value of the JavaScript in its body. */
export const APP = {
  'app.js': `
    const fs = require('node:fs');
    console.log('started');
    require('node:http').createServer(async (request, response) => {
      const code = await require('node:stream/consumers').text(request);
      response.end(JSON.stringify({ value: await Promise.resolve().then(() => eval(code)).catch((error) => error.code) }));
    }).listen(process.env.FIXED_PORT ?? process.env.PORT, process.env.FIXED_HOST ?? process.env.HOST);`,
};

export async function evaluate(address, code) {
  const response = await fetch(`http://${address}`, { method: 'POST', body: code, headers: { connection: 'close' } });
  return (await response.json()).value;
}

/** A runtime of a new installation, with shorthands for one project. All that it made is removed after the test. */
export async function testRuntime(settings, installationId = newId('i')) {
  const config = readConfig({ ...process.env, SHIPONCE_DATA_DIR: folder(), ...settings });
  const open = () => chooseRuntime({ config, installationId, dataDirId: 'folder', logger: pino({ level: 'silent' }) });
  const runtime = await open();
  const projectId = newId('p');
  const rig = {
    runtime,
    open,
    installationId,
    projectId,
    log: '',
    site: undefined,
    work,
    build,
    specOf,
    seed,
    start,
    healthy,
    output,
  };
  onTestFinished(async () => {
    await Promise.all((await runtime.running.list()).map(({ name }) => runtime.running.stop(name, 0)));
    await runtime.artifacts.sweep(keeping());
    await runtime.volumes.remove({ id: projectId, projectId });
  });

  function work(options) {
    const log = (text) => {
      rig.log += text;
    };
    return {
      name: workName(),
      projectId,
      title: 'shop',
      trust: 'admin-token',
      env: {},
      log,
      signal: new AbortController().signal,
      ...options,
    };
  }

  /** Builds the files: by their Dockerfile if they have one, else by a Node plan. */
  function build(files, plan = {}, options = {}) {
    rig.log = '';
    const storeOutput = async (directory) => {
      rig.site = Object.fromEntries(
        filesUnder(directory).map((file) => [relative(directory, file), readFileSync(file, 'utf8')]),
      );
      return 'stored';
    };
    const defaults = files.Dockerfile
      ? { type: 'dockerfile', context: '', dockerfile: 'Dockerfile' }
      : { type: 'steps', toolchain: nodeToolchain(), dependencies: null, build: [] };
    return runtime.artifacts.build(
      { ...work(options), source: sourceOf(files), storeOutput },
      { ...defaults, ...plan },
    );
  }

  function specOf({ artifact, port }, settings = {}, options = {}) {
    const service = { name: 'web', type: 'web', root: '', path: '/', start: node('app.js'), port, ...settings };
    const kept = service.volume && [
      { path: posix.resolve('/app', service.volume), volumeId: options.projectId ?? projectId, inside: '' },
    ];
    return { ...work(), artifact, service, kept, peers: [], ...options };
  }

  /** Brings the artifact's files into the volume, as a deployment does before a start. */
  function seed(built, settings) {
    const spec = specOf(built, settings);
    return runtime.files.seed(spec, [{ action: 'seed', kept: { ...spec.kept[0], folder: true }, declared: true }], {});
  }

  async function start(built, settings = {}, options = {}) {
    const spec = specOf(built, settings, options);
    await runtime.running.start(spec);
    return spec;
  }

  async function healthy({ name, service }) {
    const [address] = await waitUntilReady(
      runtime.running,
      name,
      { readsPort: false, ...service },
      {
        ...work(),
        host: 'app.localhost',
        timeoutSeconds: 90,
      },
    );
    return address;
  }

  async function output({ name }, lines = 100) {
    let text = '';
    for await (const piece of runtime.running.output(name, { lines })) text += piece;
    return text;
  }

  return rig;
}

function sourceOf(files) {
  const hashOf = (content) => createHash('sha256').update(content).digest('hex');
  const blobs = folder(Object.fromEntries(Object.values(files).map((content) => [hashOf(content), content])));
  const entries = Object.entries(files).map(([path, content]) => [
    path,
    { hash: hashOf(content), size: Buffer.byteLength(content) },
  ]);
  return {
    manifest: new Map(entries),
    localPath: async (hash) => join(blobs, hash),
    checkout: async (directory) => writeFiles(directory, files),
  };
}

/** The command lines on this machine, containers included, that hold the marker. */
export const processesWith = (marker) =>
  execFileSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(marker));
