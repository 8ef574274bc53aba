import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { writeFiles } from '../test/support/folders.js';
import { bin, spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, median, type Row, time } from './measure.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 9);
/** For the old instance to be retired, which counts towards the processor time. */
const SETTLE_MS = 700;
const MS_PER_TICK = 10;

const APPS = {
  'static site': (text: string) => ({ 'index.html': text }),
  'Node app with no dependencies': (text: string) => ({
    'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
    'server.js': `require('http').createServer((_, response) => response.end('${text}')).listen(process.env.PORT, process.env.HOST);`,
  }),
  'Express app of 300 files': (text: string) => ({
    'package.json': JSON.stringify({ scripts: { start: 'node server.js' }, dependencies: { express: '5' } }),
    'server.js': `require('express')().get('/', (_, response) => response.send('${text}')).listen(process.env.PORT, process.env.HOST);`,
    ...Object.fromEntries(Array.from({ length: 298 }, (_, n) => [`lib/${n % 20}/${n}.js`, `exports.n = ${n};`])),
  }),
};

/**
 * A one-line edit, published by the CLI to the process runtime. With BENCH_EARLIER, the folder of another built
 * checkout, that version is the peer. It needs Linux and the npm registry.
 */
export default async function (): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const { BENCH_EARLIER: earlier } = process.env;
  const programs = { ours: bin, ...(earlier && { earlier: resolve(earlier, 'dist/cli/main.js') }) };
  const sides = [];
  try {
    for (const [name, program] of Object.entries(programs))
      sides.push({ name, program, server: await spawnServer({ SHIPONCE_DATA_DIR: join(root, name) }, program) });
    const rows: Row[] = [];
    for (const [index, [app, filesOf]] of Object.entries(APPS).entries()) {
      const used = { ours: [], earlier: [] };
      async function publish({ name, program, server }, round: number): Promise<number> {
        const cwd = join(root, `${name}-${index}`);
        writeFiles(cwd, filesOf(`edit ${round}`));
        const env = { SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token, XDG_CONFIG_HOME: root };
        const before = processorMs(server.pid);
        const argv = [program, 'publish', '--project', `app-${index}`];
        const ms = await time(() => execa(process.execPath, argv, { cwd, env }));
        await delay(SETTLE_MS);
        if (round > 0) used[name].push(processorMs(server.pid) - before);
        const { text } = await visit((await server.api('GET', `/v1/projects/app-${index}`)).body.project.url);
        if (!text.includes(`edit ${round}`)) throw new Error(`${name} serves "${text}", not edit ${round}`);
        return ms;
      }
      const contenders = sides.map((side) => [side.name, (round: number) => publish(side, round)]);
      const ms = await alternate(ROUNDS, Object.fromEntries(contenders));
      const against = (value: number) => (earlier ? { peer: { name: 'earlier version', value } } : {});
      rows.push(
        { work: `${app}: whole CLI command`, unit: 'ms', ours: ms.ours, ...against(ms.earlier) },
        { work: `${app}: server's CPU time`, unit: 'ms', ours: median(used.ours), ...against(median(used.earlier)) },
      );
    }
    return rows;
  } finally {
    for (const { server } of sides) await server.stop();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

function processorMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}
