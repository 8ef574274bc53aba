import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answers } from '../../src/runtimes/health.js';
import { listeningSockets } from '../../src/runtimes/tcp-table.js';
import { node, testRuntime } from './process/apps.js';

const listen = (handler, port = 'process.env.PORT') =>
  `require('http').createServer((request, response) => { ${handler}; response.end(); }).listen(${port}, '127.0.0.1', () => console.log('listening'));`;

test('a redirect, 401 or 404 counts as up, unless a health path is set; the probe uses the public name', async () => {
  const { start, healthy } = testRuntime();
  await start(
    'a-1',
    node(listen(`response.statusCode = request.headers.host === 'app.example' ? request.url.slice(1) || 404 : 500`)),
  );
  const [address] = await healthy('a-1');
  const up = (healthPath, host = 'app.example') => answers(address, { type: 'web', healthPath }, host);
  expect(await Promise.all([up(), up('/302'), up('/204'), up('/401'), up(undefined, 'other')])).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
  await expect(healthy('a-1', { healthPath: '/404', timeoutSeconds: 0.2 })).rejects.toThrow('answered /404 with 404');
});

test('a slow app that reads PORT is waited for, and not taken for the metrics port that it opens first', async () => {
  const { runtime, start, healthy, path } = testRuntime();
  const whenTold = `const timer = setInterval(() => { if (require('fs').existsSync('go')) { clearInterval(timer); ${listen('')} } }, 10);`;
  await start('a-1', node(listen('', 0) + whenTold));
  await expect.poll(() => runtime.running.listeners('a-1')).toHaveLength(1);
  const { listeners } = runtime.running;
  let looks = 0;
  runtime.running.listeners = (name) => {
    if (++looks === 5) writeFileSync(path('releases/a-1/go'), '');
    return listeners(name);
  };
  expect(await healthy('a-1', { readsPort: true })).toEqual((await runtime.running.inspect('a-1')).addresses);
});

test('of two other ports that both answer, neither is guessed at', async () => {
  const { runtime, start, healthy } = testRuntime();
  await start('a-1', node(listen('', 0) + listen('', 0)));
  await expect.poll(() => runtime.running.listeners('a-1')).toHaveLength(2);
  await expect(healthy('a-1', { readsPort: false })).rejects.toThrow(
    /listens on \S+ and \S+, but is expected on 127.0.0.1:\d+/,
  );
});

test.runIf(process.platform === 'linux')('a port that another program also listens on is not used', async () => {
  const { runtime, start, healthy } = testRuntime();
  await start('old-1', node(listen('', 0)));
  await expect.poll(() => runtime.running.listeners('old-1')).toHaveLength(1);
  const port = (await runtime.running.listeners('old-1'))[0].bound.split(':')[1];
  await start('new-1', node(listen('', port).replace('127.0.0.1', '127.0.0.2')));
  await expect(healthy('new-1', { readsPort: false })).rejects.toThrow(
    `listens on 127.0.0.2:${port}, but is expected on`,
  );
});

test('an app that never listens fails at the time limit, and an abort ends the wait', async () => {
  const { start, healthy } = testRuntime();
  await start('a-1', { argv: ['sleep', '600'], cwd: '' });
  await expect(healthy('a-1', { timeoutSeconds: 0.2 })).rejects.toMatchObject({ code: 'health_check_failed' });
  await expect(healthy('a-1', { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test("reads listening sockets, and no others, from Linux's tables", () => {
  const row = (local, state) =>
    `   0: ${local} 00000000:0000 ${state} 00000000:00000000 00:00000000 00000000     0        0 42 1`;
  const table = [row('0100007F:0BB8', '0A'), row('0100007F:0BB9', '01'), row(`${'0'.repeat(24)}01000000:0050`, '0A')];
  expect(listeningSockets(table.join('\n'))).toEqual([
    { host: '127.0.0.1', port: 3000, inode: '42' },
    { host: '[::1]', port: 80, inode: '42' },
  ]);
});
