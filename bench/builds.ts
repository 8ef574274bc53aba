import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { writeFiles } from '../test/support/folders.js';
import { freePort } from '../test/support/ports.js';
import { bin, spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, type Row, time } from './measure.js';

type Server = Awaited<ReturnType<typeof spawnServer>>;

/** Publishing, rollback and waking on the process runtime. It installs Vite and Express from the npm registry. */
export default async function (): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(root, 'data'), SHIPONCE_DRAIN_SECONDS: '0.1' });
  try {
    return [
      ...(await staticSite(server)),
      ...(await expressApp(server, join(root, 'api'))),
      ...(await viteApp(server, root)),
    ];
  } finally {
    await server.stop();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function expectServed(url: string, text: string): Promise<void> {
  const served = (await visit(url)).text;
  if (!served.includes(text)) throw new Error(`${url} serves ${served.slice(0, 200)}, not ${text}`);
}

/** Goes to one of two versions in turn, by its newest deployment, since old ones are not kept for rollback. */
async function rollBack(server: Server, project: string, versions: { id: string; url: string }[], round: number) {
  const { body } = await server.api('POST', `/v1/projects/${project}/rollback`, {
    deploymentId: versions[round % 2].id,
  });
  if (!body.deployment) throw new Error(body.detail);
  versions[round % 2] = body.deployment.finishedAt ? body.deployment : await server.finished(body.deployment.id);
  return versions[round % 2];
}

/** Times work that gives a deployment, and then checks that its URL serves the text. */
async function untilLive(text: string, work: () => Promise<{ url: string }>): Promise<number> {
  let url = '';
  const ms = await time(async () => ({ url } = await work()));
  await expectServed(url, text);
  return ms;
}

/** Lets the server finish what follows a publish, so that it does not slow the peer's turn. */
async function settle({ env }: Server): Promise<void> {
  await delay(300);
  const folder = join(env.SHIPONCE_DATA_DIR, 'process');
  const isCopying = (project: string) =>
    readdirSync(join(folder, 'caches', project, 'installs')).some(
      (key) => !readdirSync(join(folder, 'caches', project, 'installs', key)).includes('spare'),
    );
  for (let tries = 0; tries < 200 && readdirSync(join(folder, 'caches')).some(isCopying); tries++) await delay(50);
}

async function staticSite(server: Server): Promise<Row[]> {
  const deploy = (text: string) => server.deploy('site', { 'index.html': text });
  const publishing = await alternate(21, {
    publish: (round) => untilLive(`edit ${round}`, () => deploy(`edit ${round}`)),
  });
  const versions = [await deploy('version 0'), await deploy('version 1')];
  const ms = await alternate(21, {
    rollback: (round) => untilLive(`version ${round % 2}`, () => rollBack(server, 'site', versions, round)),
    call: (round) => time(() => server.api('PATCH', '/v1/projects/other/env', { ROUND: String(round) })),
  });
  return [
    { work: 'publish to live, static site', unit: 'ms', ours: publishing.publish },
    {
      work: 'rollback, static site',
      unit: 'ms',
      ours: ms.rollback,
      peer: { name: 'one API call that writes', value: ms.call },
      goal: { atMost: 1 },
    },
  ];
}

async function expressApp(server: Server, directory: string): Promise<Row[]> {
  const files = (text: string) => ({
    'package.json': JSON.stringify({ scripts: { start: 'node server.js' }, dependencies: { express: '5' } }),
    'server.js': `require('express')().get('/', (_, response) => response.send('${text}')).listen(process.env.PORT, '127.0.0.1');`,
  });
  writeFiles(directory, files('own'));
  await execa('npm', ['install'], { cwd: directory });
  const deploy = (text: string) => server.deploy('api', files(text));

  async function own(): Promise<number> {
    await settle(server);
    const port = await freePort();
    const started = performance.now();
    const app = spawn(process.execPath, ['server.js'], { cwd: directory, env: { PORT: String(port) } });
    while (!(await visit(`http://localhost:${port}`).catch(() => undefined))) await delay(3);
    const ms = performance.now() - started;
    app.kill();
    await once(app, 'exit');
    return ms;
  }
  const settled = (work: (round: number) => Promise<number>) => (round: number) =>
    settle(server).then(() => work(round));

  await deploy('first');
  const publish = await alternate(7, {
    own,
    ours: settled((round) => untilLive(`edit ${round}`, () => deploy(`edit ${round}`))),
  });
  const versions = [await deploy('version 0'), await deploy('version 1')];
  const rollback = await alternate(7, {
    own,
    ours: settled((round) => untilLive(`version ${round % 2}`, () => rollBack(server, 'api', versions, round))),
  });
  await server.api('PATCH', '/v1/projects/api', { sleepAfterSeconds: 1 });
  const wake = await alternate(7, {
    own,
    async ours() {
      while ((await server.api('GET', '/v1/projects/api')).body.project.state !== 'asleep') await delay(100);
      await settle(server);
      return time(() => expectServed(versions[1].url, 'version 1'));
    },
  });
  const row = (work: string, ms: { own: number; ours: number }): Row => ({
    work,
    unit: 'ms',
    ours: ms.ours,
    peer: { name: "the app's own start-up", value: ms.own },
  });
  return [
    row('publish to live, Express app', publish),
    { ...row('rollback, Express app', rollback), goal: { atMost: 1.3 } },
    { ...row('waking an Express app', wake), goal: { atMost: 1.3 } },
  ];
}

async function viteApp(server: Server, root: string): Promise<Row[]> {
  const cwd = join(root, 'vite');
  await execa('npx', ['--yes', 'create-vite', 'vite', '--template', 'react-ts', '--no-interactive'], { cwd: root });
  await execa('npm', ['install'], { cwd });
  const page = readFileSync(join(cwd, 'index.html'), 'utf8');
  const env = {
    SHIPONCE_URL: server.url,
    SHIPONCE_TOKEN: server.token,
    SHIPONCE_DATA_DIR: server.env.SHIPONCE_DATA_DIR,
  };

  async function publish() {
    const { stdout } = await execa(process.execPath, [bin, 'publish', cwd, '--project', 'vite', '--json'], { env });
    return JSON.parse(stdout).deployment;
  }
  const ms = await alternate(7, {
    async ours(round) {
      writeFiles(cwd, { 'index.html': page.replace('<title>', `<title>edit ${round} `) });
      return untilLive(`edit ${round} `, publish).finally(() => settle(server));
    },
    own: () => time(() => execa('npm', ['run', 'build'], { cwd })),
  });
  return [
    {
      work: 'Vite app republished, whole CLI command',
      unit: 'ms',
      ours: ms.ours,
      peer: { name: 'its own npm run build', value: ms.own },
      goal: { atMost: 1.2 },
    },
  ];
}
