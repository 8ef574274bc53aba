import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, type Row, time } from './measure.js';

const FEW = 100;
const MANY = 10_000;
const SETTLE_MS = 15_000;

type Server = Awaited<ReturnType<typeof spawnServer>>;

/** Memory when idle, and whether 10,000 static projects slow anything down. Each is really published, on SQLite. */
export default async function (): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const servers: Partial<Record<'few' | 'many', Server>> = {};
  const rows: Row[] = [];
  try {
    servers.few = await spawnServer({ SHIPONCE_DATA_DIR: join(scratch, 'few'), SHIPONCE_LOG_LEVEL: 'warn' });
    rows.push({
      work: 'idle memory, all roles, no apps',
      unit: 'MB',
      ours: await idleMemory(servers.few),
      goal: { atMost: 150 },
    });
    servers.many = await spawnServer({ SHIPONCE_DATA_DIR: join(scratch, 'many'), SHIPONCE_LOG_LEVEL: 'warn' });
    await fill(servers.few, FEW);
    const filling = await time(() => fill(servers.many, MANY));
    rows.push({ work: 'first publishes taken live, 8 at a time', unit: '/s', ours: (1000 * MANY) / filling });
    rows.push({
      work: 'idle memory after publishing 10,000 static projects',
      unit: 'MB',
      ours: await idleMemory(servers.many),
      goal: { atMost: 300 },
    });

    async function compare(
      work: string,
      rounds: number,
      measure: (size: 'few' | 'many', round: number) => Promise<number>,
    ) {
      const { few, many } = await alternate(rounds, {
        few: (round) => measure('few', round),
        many: (round) => measure('many', round),
      });
      rows.push({
        work: `${work}, 10,000 projects`,
        unit: 'ms',
        ours: many,
        peer: { name: '100 projects', value: few },
      });
    }
    await compare('start-up', 5, async (size) => {
      await servers[size].stop();
      return time(async () => {
        servers[size] = await spawnServer(servers[size].env);
      });
    });
    const megabytes = (size: 'few' | 'many') => statSync(join(scratch, size, 'shiponce.db')).size / 2 ** 20;
    const besideFew = (work: string, ours: number, value: number) =>
      rows.push({ work: `${work}, 10,000 projects`, unit: 'MB', ours, peer: { name: '100 projects', value } });
    besideFew('database file', megabytes('many'), megabytes('few'));
    besideFew(
      'idle memory after a restart',
      ...(await Promise.all([idleMemory(servers.many), idleMemory(servers.few)])),
    );
    await compare('list a page', 41, (size) => time(() => servers[size].api('GET', '/v1/projects?cursor=site-2')));
    await compare('publish to live', 41, (size, round) => time(() => publish(servers[size], round, `edit ${round}`)));
    await compare('first visit of a site', 41, (size, round) =>
      time(async () => {
        const { text } = await visit(`http://site-${50 + round}.localhost:${servers[size].env.SHIPONCE_GATEWAY_PORT}`);
        if (text !== `Site ${50 + round}`) throw new Error(`A visitor got: ${text}`);
      }),
    );
    return rows;
  } finally {
    await Promise.all(Object.values(servers).map((server) => server.stop()));
    rmSync(scratch, { recursive: true });
  }
}

async function publish(server: Server, site: number, text = `Site ${site}`) {
  const { status, error } = await server.deploy(`site-${site}`, { 'index.html': text });
  if (status !== 'succeeded') throw new Error(error.message);
}

function fill(server: Server, count: number) {
  let next = 0;
  const publisher = async () => {
    while (next < count) await publish(server, next++);
  };
  return Promise.all(Array.from({ length: 8 }, publisher));
}

async function idleMemory({ pid }: Server): Promise<number> {
  await delay(SETTLE_MS);
  return Number((await execa('ps', ['-o', 'rss=', '-p', String(pid)])).stdout) / 1024;
}
