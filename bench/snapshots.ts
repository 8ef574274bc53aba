import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, median, type Row, time } from './measure.js';

const ROUNDS = 3;
const BETWEEN_VISITS_MS = 10;

type Server = Awaited<ReturnType<typeof spawnServer>>;

/** `/fill` makes its data, and every other request writes to it. */
const appOf = (code: string, version = 0) => ({
  'package.json': JSON.stringify({ scripts: { start: 'node server.cjs' } }),
  'shiponce.json': JSON.stringify({ volume: 'data' }),
  'server.cjs': `// ${version}
    const fs = require('node:fs');
    const { randomBytes, randomUUID } = require('node:crypto');
    ${code}
    process.on('SIGTERM', () => process.exit());
    require('node:http').createServer((request, response) => {
      if (request.method === 'POST') (request.url === '/fill' ? fill : write)();
      response.end();
    }).listen(process.env.PORT, process.env.HOST);`,
});

const uploads = (count: number) => `
  const write = () => fs.writeFileSync('data/' + randomUUID(), randomBytes(10000));
  const fill = () => { for (let n = 0; n < ${count / 100}; n++) write(); };`;

const sqlite = (journal: string) => `
  const db = require(${JSON.stringify(createRequire(import.meta.url).resolve('better-sqlite3'))})('data/app.db');
  db.exec('pragma journal_mode = ${journal}; create table if not exists t (id integer primary key, body)');
  const fill = () => db.exec(\`with recursive n(i) as (select 1 union all select i + 1 from n where i < 2500)
    insert into t (body) select randomblob(3900) from n\`);
  const write = () => db.exec('update t set body = randomblob(3900) where id = ' + Math.ceil(Math.random() * 250000));`;

/** How long snapshots of 1 GB hold a visitor who keeps writing, and what they add to a republish. On the process runtime. */
export default async function (): Promise<Row[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: scratch, SHIPONCE_LOG_LEVEL: 'warn' });
  try {
    const rows = await holding(server, 'uploads', '100,000 files of 10 kB', uploads(100_000));
    await filled(server, 'none', uploads(0));
    const republish = (name: string, count: number) => async (round: number) => {
      // The new files are not in the last snapshot, as on a real site.
      for (let n = 0; n < count; n++) await visit(await urlOf(server, name), '/', { method: 'POST' });
      return time(() => publish(server, name, appOf(uploads(0), round + 1)));
    };
    const { many, none } = await alternate(7, { many: republish('uploads', 5), none: republish('none', 0) });
    rows.push({
      work: 'republish with 100,000 uploaded files, its snapshot included',
      unit: 'ms',
      ours: many,
      peer: { name: 'with none', value: none },
      goal: { atMost: 2 },
    });
    rows.push(...(await holding(server, 'wal', 'one SQLite file in WAL mode', sqlite('wal'))));
    rows.push(...(await holding(server, 'journal', 'one SQLite file with a rollback journal', sqlite('delete'))));
    return rows;
  } finally {
    await server.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}

const urlOf = async (server: Server, name: string) =>
  (await server.api('GET', `/v1/projects/${name}`)).body.project.url;

async function publish(server: Server, name: string, files: object): Promise<string> {
  const { url, error } = await server.deploy(name, files);
  if (error) throw new Error(error.message);
  return url;
}

async function filled(server: Server, name: string, code: string): Promise<string> {
  const url = await publish(server, name, appOf(code));
  for (let part = 0; part < 100; part++) await visit(url, '/fill', { method: 'POST' });
  return url;
}

async function holding(server: Server, name: string, what: string, code: string): Promise<Row[]> {
  const url = await filled(server, name, code);
  async function take(): Promise<void> {
    const { status, body } = await server.api('POST', `/v1/projects/${name}/snapshots`);
    if (status !== 201) throw new Error(body.detail);
  }
  async function longestVisit(during: Promise<unknown>): Promise<number> {
    let [longest, done] = [0, false];
    const ending = during.finally(() => (done = true));
    while (!done) {
      longest = Math.max(longest, await time(() => visit(url, '/', { method: 'POST' })));
      await delay(BETWEEN_VISITS_MS);
    }
    await ending;
    return longest;
  }

  const first = await time(take);
  const [held, undisturbed]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    held.push(await longestVisit(take()));
    undisturbed.push(await longestVisit(delay(performance.now() - start)));
  }
  return [
    { work: `first snapshot of 1 GB: ${what}`, unit: 'ms', ours: first },
    { work: 'longest visit during a later one, under writes', unit: 'ms', ours: median(held), goal: { atMost: 100 } },
    { work: 'longest visit in as long a time with no snapshot', unit: 'ms', ours: median(undisturbed) },
  ];
}
