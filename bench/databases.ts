import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { databasesRig } from '../test/postgres/rig.js';
import { spawnServer } from '../test/support/server-process.js';
import { alternate, type Row, time } from './measure.js';

const IDLE = 1000;

/** Apps' databases on the process runtime. It needs PostgreSQL's programs, Linux, and 8 GB of disk. */
export default async function (): Promise<Row[]> {
  return [...(await firstPublish()), await idleMemory()];
}

async function firstPublish(): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: root });
  const publish = (project: string, database: 'postgres' | false) =>
    time(async () => {
      const { error } = await server.deploy(project, {
        'shiponce.json': JSON.stringify({ database, start: 'node server.js' }),
        'server.js': `if (${Boolean(database)} !== Boolean(process.env.DATABASE_URL)) process.exit(1);
          require('http').createServer((_, response) => response.end()).listen(process.env.PORT, process.env.HOST);`,
      });
      if (error) throw new Error(error.message);
    });
  try {
    await publish('warm', false);
    const cold = await publish('cold', 'postgres');
    const { without, withOne } = await alternate(7, {
      without: (round) => publish(`without-${round}`, false),
      withOne: (round) => publish(`with-${round}`, 'postgres'),
    });
    return [
      {
        work: 'What a new database adds to a first publish',
        unit: 'ms',
        ours: withOne - without,
        goal: { atMost: 500 },
      },
      { work: "The same for a server's first database, which makes the cluster", unit: 'ms', ours: cold - without },
    ];
  } finally {
    await server.stop();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function idleMemory(): Promise<Row> {
  const rig = await databasesRig();
  try {
    await rig.databases.cluster();
    const pid = Number.parseInt(readFileSync(join(rig.dataDir, 'postgres/data/postmaster.pid'), 'utf8'), 10);
    const before = memoryOf(pid);
    for (let made = 0; made < IDLE; made++) await rig.project('create table notes as select 1 as id');
    await delay(5000);
    const work = `What ${IDLE.toLocaleString('en')} idle databases add to the cluster's memory`;
    return { work, unit: 'MB', ours: memoryOf(pid) - before, goal: { atMost: 100 } };
  } finally {
    await rig.remove();
  }
}

/** Of a process and its children, with shared memory counted once. */
function memoryOf(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  const kilobytes = [pid, ...children].map((each) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${each}/smaps_rollup`, 'utf8'))?.[1]),
  );
  return (kilobytes.reduce((sum, each) => sum + each) * 1024) / 1e6;
}
