import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { create as createTar } from 'tar';
import { spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { load, pin, SERVER_CORE, type Target } from './gateway/load.js';
import { APP, startCaddy, startNginx } from './gateway/peers.js';
import { alternate, median, type Row } from './measure.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const SECONDS = 3;
const CONNECTIONS = 50;
const PAGE = randomBytes(2048).toString('hex');
const SITE = { host: 'site.localhost', path: '/page.html' };

type Server = Awaited<ReturnType<typeof spawnServer>>;
const listening = ({ pid, env }: Server) => ({ pid, port: Number(env.SHIPONCE_GATEWAY_PORT) });

export default async function (): Promise<Row[]> {
  const directory = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const running: { stop(): unknown }[] = [];
  const started = <T extends { stop(): unknown }>(part: T) => running.push(part) && part;
  try {
    writeFileSync(join(directory, 'page.html'), PAGE);
    const server = started(
      await spawnServer({ SHIPONCE_DATA_DIR: join(directory, 'data'), SHIPONCE_GATEWAY_WORKERS: '1' }),
    );
    await deploy(server, 'site', { 'index.html': 'Home', 'page.html': PAGE });
    const appPort = Number((await visit((await deploy(server, 'app', APP)).url)).text);
    const contenders = {
      ours: listening(server),
      Caddy: started(await startCaddy(directory, appPort)),
      nginx: started(await startNginx(directory, appPort)),
    };
    await pin(server.pid, SERVER_CORE);
    const rows = [
      ...(await beside('4 KB static file, one core', contenders, SITE)),
      ...(await beside('proxied request, one core', contenders, { host: 'app.localhost', path: '/' }, { atMost: 1 })),
    ];
    await pin(server.pid, `0-${SERVER_CORE}`);
    rows.push(...(await whileBusy(server, directory)));

    // With fewer cores than this, wrk leaves none for a second worker.
    if (availableParallelism() >= 4) {
      const growing = started(await spawnServer({ SHIPONCE_DATA_DIR: join(directory, 'growing') }));
      await deploy(growing, 'site', { 'index.html': 'Home', 'page.html': PAGE });
      const rateOf = (one: Server) => async () =>
        (await load({ ...listening(one), ...SITE }, CONNECTIONS, SECONDS)).rate;
      const { all, one } = await alternate(ROUNDS, { all: rateOf(growing), one: rateOf(server) });
      rows.push({
        work: '4 KB static file, all cores',
        unit: '/s',
        ours: all,
        peer: { name: 'one worker', value: one },
      });
    }
    return rows;
  } finally {
    for (const part of running.reverse()) await part.stop();
    rmSync(directory, { recursive: true, force: true });
  }
}

async function deploy(server: Server, project: string, files: object) {
  const deployment = await server.deploy(project, files, { force: true });
  if (deployment.status !== 'succeeded') throw new Error(`${project}: ${deployment.error?.message}`);
  return deployment;
}

async function beside(
  work: string,
  contenders: Record<string, Pick<Target, 'pid' | 'port'>>,
  request: Pick<Target, 'host' | 'path'>,
  p99Goal?: Row['goal'],
): Promise<Row[]> {
  const runs: ({ name: string } & Awaited<ReturnType<typeof load>>)[] = [];
  const measures = Object.entries(contenders).map(([name, contender]) => [
    name,
    async (round: number) => {
      const run = await load({ ...contender, ...request }, CONNECTIONS, SECONDS);
      if (round > 0) runs.push({ name, ...run });
      return run.rate;
    },
  ]);
  await alternate(ROUNDS, Object.fromEntries(measures));
  const against = (peer: string, figure: 'rate' | 'p99' | 'cpuPerThousand') => {
    const of = (name: string) => median(runs.filter((run) => run.name === name).map((run) => run[figure]));
    return { ours: of('ours'), peer: { name: peer, value: of(peer) } };
  };
  return [
    { work, unit: '/s', ...against('Caddy', 'rate'), goal: { atLeast: 2 } },
    { work, unit: '/s', ...against('nginx', 'rate') },
    { work: `${work}: p99`, unit: 'ms', ...against('Caddy', 'p99'), goal: p99Goal },
    { work: `${work}: CPU time of 1,000`, unit: 'ms', ...against('Caddy', 'cpuPerThousand') },
  ];
}

/** The p99 of one visitor while the same server does other work, beside that of a quiet server. */
async function whileBusy(server: Server, directory: string): Promise<Row[]> {
  const flood = {
    'package.json': JSON.stringify({ scripts: { build: 'node build.js' } }),
    'build.js': `const fs = require('node:fs');
      for (let n = 0; n < 1000; n++) fs.writeFileSync(1, 'a line of the build log\\n'.repeat(4000));
      fs.mkdirSync('dist');
      fs.writeFileSync('dist/index.html', 'Built');`,
  };
  const p99During = async (work: () => Promise<unknown>) =>
    (await load({ ...listening(server), ...SITE }, 1, work)).p99;
  const { quiet, ...busy } = await alternate(Math.min(ROUNDS, 3), {
    quiet: () => p99During(() => delay(1000)),
    'a 40 MB upload is unpacked': async () => {
      const upload = { method: 'POST', headers: { authorization: `Bearer ${server.token}` }, body: archive(directory) };
      return p99During(async () => {
        const response = await fetch(`${server.url}/v1/sources`, upload);
        if (!response.ok) throw new Error(await response.text());
      });
    },
    'a build prints 100 MB': () => p99During(() => deploy(server, 'flood', flood)),
    'publishes commit back to back': () =>
      p99During(async () => {
        for (let n = 0; n < 30; n++) await deploy(server, 'churn', { 'index.html': String(n) });
      }),
  });
  return Object.entries(busy).map(([what, ours]) => ({
    work: `gateway p99 while ${what}`,
    unit: 'ms',
    ours,
    peer: { name: 'a quiet server', value: quiet },
  }));
}

/** 2,000 files that the server has not seen. */
function archive(directory: string) {
  const [cwd, file] = [join(directory, 'upload'), join(directory, 'upload.tgz')];
  mkdirSync(cwd, { recursive: true });
  for (let n = 0; n < 2000; n++) writeFileSync(join(cwd, `${n}.txt`), randomBytes(10_000).toString('hex'));
  createTar({ cwd, file, gzip: { level: 1 }, sync: true }, ['.']);
  return readFileSync(file);
}
