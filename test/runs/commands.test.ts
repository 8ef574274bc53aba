import { once } from 'node:events';
import { request } from 'node:http';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { shellWord } from '../../src/files/shell-word.js';
import { cliUser, heard, userEnv } from '../support/cli.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { bin } from '../support/server-process.js';
import { sharedServer } from '../support/shared-server.js';
import { runner, runsWork } from './commands.js';
import { clientOf, liveShop, scheduledApp } from './rig.js';

test("commands and schedules work through the gateway's API host, in a process that is no orchestrator", async () => {
  const server = await testServer({ SHIPONCE_ROLES: 'api,orchestrator' });
  const front = await testServer({
    ...server.env,
    SHIPONCE_INSTANCE: 'front',
    SHIPONCE_ROLES: 'api,gateway',
    SHIPONCE_API_PORT: String(await freePort()),
    SHIPONCE_DOMAIN: 'localhost',
    SHIPONCE_API_DOMAIN: 'localhost',
  });
  await runsWork(server, { url: `http://localhost:${front.env.SHIPONCE_GATEWAY_PORT}`, token: front.token });
});

test('a stop of the server ends a command and tells its client', async () => {
  const { server, barrier, alive } = await liveShop();
  barrier.hold('job');
  const running = runner(server)(['node', 'job.js']);
  await expect.poll(alive, { timeout: 20_000 }).toEqual([true]);
  await server.stop();
  expect(await running).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('server was stopped') });
  expect(alive()).toEqual([false]);
});

describe('a one-off command', () => {
  const server = sharedServer();
  const live = async () => expect((await server.deploy('shop', scheduledApp(1))).error).toBeNull();
  const newToken = async (body) => (await server.api('POST', '/v1/tokens', { name: 'test', ...body })).body;

  test('gets its own words as they are, and ends when its reader goes', async () => {
    await live();
    const run = runner(server);
    expect(await run(['echo', '-v', '--json', '-p', '$HOME', ''], { input: '' })).toMatchObject({
      stdout: '-v --json -p $HOME \n',
    });
    expect((await run(['no-such-program'], { input: '' })).exitCode).toBe(127);
    expect(await run(['-s', 'nope', 'true'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('web, digest'),
    });
    expect((await run([''])).stderr).toContain('Name the program');
    const endless = run(['yes'], { buffer: false });
    await once(endless.stdout, 'data');
    endless.stdout.destroy();
    expect((await endless).exitCode).toBe(141);
  });

  test('gets a terminal if there is one', async () => {
    await live();
    const words = [
      process.execPath,
      bin,
      'run',
      '-p',
      'shop',
      'sh',
      '-c',
      'stty size; read line; echo "got $line"; exit 5',
    ];
    const env = userEnv({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
    const line = `stty rows 31 cols 97; ${words.map(shellWord).join(' ')}`;
    const terminal = execa('script', ['-qec', line, '/dev/null'], { env, extendEnv: false, reject: false });
    await expect.poll(heard(terminal.stdout), { timeout: 20_000 }).toContain('31 97');
    terminal.stdin.write('typed\r');
    expect(await terminal).toMatchObject({ exitCode: 5, stdout: expect.stringContaining('got typed') });
  });

  test("is not for a project's token, and no run is for strangers", async () => {
    await live();
    const admin = clientOf(server);
    const [own, other] = [(await newToken({ project: 'shop' })).secret, (await newToken({ project: 'blog' })).secret];
    const stranger = (await server.api('POST', '/v1/accounts', { name: 'Eve' })).body.token;
    const { run: command } = await admin.runs.exec('shop', { command: ['true'] });
    const scheduled = await clientOf(server, own).schedules.run('shop', 'digest');

    await expect(clientOf(server, own).runs.exec('shop', { command: ['env'] })).rejects.toMatchObject({
      code: 'forbidden',
    });
    expect(await runner({ ...server, token: own })(['env'])).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining("account's token"),
    });
    expect((await runner({ ...server, token: stranger })(['env'])).stderr).toContain('no project "shop"');
    expect((await clientOf(server, own).runs.list('shop')).runs.map(({ id }) => id)).toEqual([scheduled.id]);
    for (const [token, { id }] of [
      [own, command],
      [other, scheduled],
      [stranger, scheduled],
    ]) {
      const { get, output, cancel } = clientOf(server, token).runs;
      for (const call of [get, output, cancel]) await expect(call(id)).rejects.toMatchObject({ code: 'not_found' });
    }
  });

  test('ends when its token is revoked', async () => {
    await live();
    const { token, secret } = await newToken({});
    const running = runner({ ...server, token: secret })(['sh', '-c', 'echo up; sleep 300']);
    await expect.poll(heard(running.stdout), { timeout: 20_000 }).toBe('up\n');
    await server.api('DELETE', `/v1/tokens/${token.id}`);
    expect((await running).exitCode).toBe(1);
    const { list, get } = clientOf(server).runs;
    expect((await get((await list('shop')).runs[0].id, { wait: 30 })).status).toBe('cancelled');
  });

  test('refuses a client that breaks the protocol, and serves an offer of h2c as a plain request', async () => {
    await live();
    const headers = { authorization: `Bearer ${server.token}` };
    const socket = new WebSocket(`${server.url}/v1/projects/shop/runs/attach`, { headers });
    await once(socket, 'open');
    socket.send('{');
    expect(JSON.parse((await once(socket, 'message'))[0])).toMatchObject({ type: 'refused', code: 'invalid_request' });
    await once(socket, 'close');

    const offer = { ...headers, connection: 'Upgrade', upgrade: 'h2c', 'content-type': 'application/json' };
    const sent = request(`${server.url}/v1/projects/shop/runs`, { method: 'POST', headers: offer }).end(
      '{"command":["true"]}',
    );
    expect((await once(sent, 'response'))[0].resume().statusCode).toBe(200);
  });

  test('is listed, read and run again from the command line', async () => {
    await live();
    const shiponce = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
    const { run, output } = await shiponce.json(['schedules', 'run', 'digest', '-p', 'shop']);
    expect([run.status, output]).toEqual(['succeeded', expect.stringContaining('version 1')]);
    expect((await shiponce(['runs', 'list', '-p', 'shop'])).stdout).toMatch(
      new RegExp(`${run.id} +digest +schedule +succeeded`),
    );
    expect((await shiponce(['runs', 'output', run.id])).stdout).toBe(output.trimEnd());
    expect((await shiponce(['schedules', 'list', '-p', 'shop'])).stdout).toMatch(
      /digest +0 0 29 2 \* \(UTC\) +\d{4}-02-29/,
    );
  });
});
