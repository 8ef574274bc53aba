import { spawn } from 'node:child_process';
import { lutimesSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { foldersIn } from '../../../src/runtimes/process/folders.js';
import { reservePort } from '../../../src/runtimes/process/ports.js';
import { processTable, psTable } from '../../../src/runtimes/process/process-table.js';
import { treeOf } from '../../../src/runtimes/process/process-tree.js';
import { folder } from '../../support/folders.js';
import { freePort } from '../../support/ports.js';
import { node, testRuntime } from './apps.js';

const sh = (script) => ({ argv: ['sh', '-c', script], cwd: '' });

test('another runtime on the data folder adopts an instance, and hears of its exit', async () => {
  const first = testRuntime();
  await first.start('a-1', sh('echo ready; until [ -e go ]; do sleep 0.02; done; exit 7'));
  const { runtime, output } = testRuntime(first.dataDir);
  expect(await runtime.running.list()).toMatchObject([{ name: 'a-1', projectId: 'p1', running: true }]);
  const watching = new AbortController();
  onTestFinished(() => watching.abort());
  const changed = new Promise((resolve) => runtime.running.watch(resolve, watching.signal));
  writeFileSync(first.path('releases/a-1/go'), '');
  await changed;
  expect(await runtime.running.inspect('a-1')).toMatchObject({ running: false, exit: 'exit code 7' });
  expect(await output('a-1')).toBe('ready\n');
});

test("a stranger that has a dead instance's process id is neither taken for it nor ended", async () => {
  const { runtime, start, path } = testRuntime();
  await start('a-1', sh('exit 0'));
  await expect.poll(() => treeOf(path('instances/a-1'))).toEqual([]);
  const stranger = spawn('sleep', ['600'], { detached: true });
  onTestFinished(() => void stranger.kill());
  const file = path('instances/a-1/instance.json');
  writeFileSync(
    file,
    readFileSync(file, 'utf8')
      .replace(/"pid":\d+/, `"pid":${stranger.pid}`)
      .replace(/ \d+"/, ' 1"'),
  );
  expect((await runtime.running.inspect('a-1')).running).toBe(false);
  await runtime.running.stop('a-1', 0);
  expect(await processTable.identify(stranger.pid)).toBeDefined();
});

test('stop ends a tree that ignores SIGTERM and has left its parent and group, and leaves nothing', async () => {
  const { runtime, start, output, path } = testRuntime();
  const daemon = `require('child_process').spawn('sh', ['-c', 'trap "" TERM; (exec sleep 600) & echo $!'], { detached: true, stdio: 'inherit' });`;
  await start(
    'a-1',
    node(`process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log(process.pid); ${daemon}`),
  );
  const pids = async () => (await output('a-1')).split('\n').filter(Boolean).map(Number);
  await expect.poll(pids).toHaveLength(2);
  const started = await pids();
  // The way that macOS is asked finds them too.
  expect((await treeOf(path('instances/a-1'), psTable)).map(({ pid }) => pid)).toEqual(expect.arrayContaining(started));
  expect(await psTable.identify(started[0])).toBeDefined();

  await Promise.all([
    runtime.running.stop('a-1', 0.2),
    runtime.running.stop('a-1', 0.2),
    runtime.running.stop('unknown', 0),
  ]);
  for (const table of [processTable, psTable])
    expect(await Promise.all(started.map(table.identify))).toEqual([undefined, undefined]);
  expect([readdirSync(path('instances')), readdirSync(path('ports'))]).toEqual([[], []]);
});

test('a flood of output takes bounded space, and keeps its end', async () => {
  const { runtime, start, output, path } = testRuntime();
  await start('a-1', sh(`yes ${'x'.repeat(99)} | head -c 60000000; echo last but one; echo last`));
  await expect.poll(() => treeOf(path('instances/a-1'))).toEqual([]);
  const sizes = readdirSync(path('instances/a-1')).map((name) => statSync(path('instances/a-1', name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(13_000_000);
  expect(await output('a-1', { lines: 2 })).toBe('last but one\nlast\n');
  expect((await runtime.running.inspect('a-1')).exit).toBe('exit code 0');
});

test('following goes on into the next log file, and ends with the app', async () => {
  const { runtime, start, path } = testRuntime();
  await start('a-1', sh('echo first; until [ -e go ]; do sleep 0.02; done; yes é | head -n 1500000'));
  let text = '';
  for await (const piece of runtime.running.output('a-1', { lines: 10, follow: new AbortController().signal })) {
    text += piece;
    if (text === 'first\n') writeFileSync(path('releases/a-1/go'), '');
  }
  expect(text === `first\n${'é\n'.repeat(1_500_000)}`).toBe(true);
});

test('a port is not handed out twice, nor while another program holds it', async () => {
  const folders = foldersIn(folder());
  const holder = createServer();
  await new Promise((resolve) => holder.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void holder.close());
  const wanted = [holder.address().port, await freePort()];
  const reserve = async (name) => {
    const picks = [...wanted, await freePort(), await freePort()];
    return reservePort(folders, name, () => picks.shift());
  };
  const ports = await Promise.all(['a', 'b', 'c'].map(reserve));
  expect(new Set([...ports, wanted[0]]).size).toBe(4);
});

test('an instance whose record names no service, as earlier versions wrote it, is the web service', async () => {
  const { runtime, start, path } = testRuntime();
  await start('a-1', { argv: ['sleep', '600'], cwd: '' });
  const file = path('instances/a-1/instance.json');
  const { projectId, port, createdAt, supervisor } = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ projectId, port, createdAt, supervisor }));
  expect(await runtime.running.list()).toMatchObject([
    { service: 'web', running: true, addresses: [`127.0.0.1:${port}`] },
  ]);
});

test("a service does not take the place of another's volume in the folder that they share", async () => {
  const { runtime, start, work, path } = testRuntime();
  const service = { name: 'other', type: 'worker', volume: 'data', start: { argv: ['sleep', '600'], cwd: '' } };
  await start('a-1', service.start, { volume: 'data' });
  const other = {
    ...work('b-1'),
    artifact: 'a-1',
    kept: [{ path: '/app/data', volumeId: 'v2', inside: '' }],
    peers: [],
    service,
  };
  await expect(runtime.running.start(other)).rejects.toThrow('a different volume at data');
  expect(readlinkSync(path('releases/a-1/data'))).toBe('../../volumes/p1');
});

test("a private service's port is kept through a sweep, until its project is gone", async () => {
  const { runtime, start, path } = testRuntime();
  await start('a-1', { argv: ['sleep', '600'], cwd: '' }, { name: 'cache', type: 'private' });
  await runtime.running.stop('a-1', 0);
  const [port] = readdirSync(path('ports'));
  lutimesSync(path('ports', port), 0, 0);
  const sweep = (...ids) =>
    runtime.artifacts.sweep(async () => ({ work: new Set(), artifacts: new Set(), projectIds: new Set(ids) }));
  await sweep('p1');
  expect(readdirSync(path('ports'))).toEqual([port]);
  await sweep();
  expect([readdirSync(path('ports')), readdirSync(path('peers'))]).toEqual([[], []]);
});
