import { expect, onTestFinished, test } from 'vitest';
import { addFailed } from '../../src/watch/answers.js';
import { cliUser } from '../support/cli.js';
import { onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { startReceiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';
import { visit } from '../support/visit.js';

const SECRET = 'hunter2-very-secret';
const APP = {
  'package.json': '{"scripts":{"start":"node --max-old-space-size=24 server.js"}}',
  'server.js': `
    const fs = require('node:fs');
    if (fs.existsSync(process.env.MARK)) throw new Error('cannot start');
    require('node:http').createServer((request, response) => {
      if (request.url === '/loop') fs.writeFileSync(process.env.MARK, '');
      if (request.url === '/crash' || request.url === '/loop') throw new Error('boom ' + process.env.KEY);
      if (request.url === '/hoard') for (const all = []; ; ) all.push(new Array(1e5).fill(1));
      if (request.url.startsWith('/fail')) console.log('query failed for', process.env.KEY);
      response.writeHead(request.url.startsWith('/fail') ? 500 : 200).end();
    }).listen(process.env.PORT);`,
};
const WAIT = { timeout: 60_000, interval: 200 };

/** Two servers with every role on one database, so that each sees what happens. */
async function installation(dialect) {
  const [smtp, receiver] = [await startSmtp(), await startReceiver()];
  onTestFinished(smtp.stop);
  const server = await testServer({ dialect, ...smtp.env, SHIPONCE_WEBHOOK_PRIVATE_RANGES: '127.0.0.1' });
  const ports = { SHIPONCE_API_PORT: String(await freePort()), SHIPONCE_GATEWAY_PORT: String(await freePort()) };
  await testServer({ ...server.env, ...ports, SHIPONCE_INSTANCE: 'second' });
  await server.api('POST', '/v1/webhooks', { url: receiver.url });
  async function publish(name) {
    await server.api('PATCH', `/v1/projects/${name}/env`, { KEY: SECRET, MARK: `${folder()}/mark` });
    const { url } = await server.deploy(name, APP);
    return [url, url.replace(/:\d+/, `:${ports.SHIPONCE_GATEWAY_PORT}`)];
  }
  const kinds = async (name) =>
    (await server.api('GET', `/v1/projects/${name}`)).body.project.incidents.map(({ kind }) => kind);
  const events = () =>
    receiver.requests.map(({ body }) => JSON.parse(body)).filter(({ type }) => type === 'app.incident');
  return { server, smtp, publish, kinds, events };
}

onEachDatabase('trouble after promotion', (dialect) => {
  test('shows in status, and is told once with its paths and masked output', async () => {
    const { server, smtp, publish, kinds, events } = await installation(dialect);
    const [errors, looping, calm] = await Promise.all(['errors', 'looping', 'calm'].map(publish));

    await visit(calm[0], '/fail');
    // Neither gateway sees enough to call it a jump alone.
    for (let count = 0; count < 6; count++) await visit(errors[count % 2], `/fail/${SECRET}?token=private`);
    await visit(looping[0], '/loop', { method: 'POST' });
    await expect.poll(() => kinds('errors'), WAIT).toEqual(['server_errors']);
    await expect.poll(() => kinds('looping'), WAIT).toEqual(['crash_loop']);
    await expect.poll(() => [smtp.messages.length, events().length], WAIT).toEqual([2, 2]);

    const emailOn = (name) => smtp.messages.find(({ subject }) => subject.includes(name)).text;
    expect(emailOn('errors')).toMatch(/500 GET \/fail\/\[masked\] \(6\)[\s\S]*query failed for \[masked\]/);
    expect(emailOn('looping')).toMatch(/502 POST \/loop[\s\S]*Error: (cannot start|boom)/);
    const { data } = events().find((event) => event.data.deployment.project === 'errors');
    expect(data.incident).toMatchObject({
      service: 'web',
      requests: [{ count: 6 }],
      output: expect.stringContaining('query failed'),
    });

    // More of the same, and then a later incident, whose email would come after any repeat.
    for (let count = 0; count < 6; count++) await visit(errors[count % 2], '/fail');
    expect(await kinds('calm')).toEqual([]);
    await visit(calm[0], '/crash', { method: 'POST' });
    await expect.poll(() => smtp.messages.at(-1).subject, WAIT).toBe('Shiponce: web of calm crashed');
    await expect.poll(() => [smtp.messages.length, events().length], WAIT).toEqual([3, 3]);
    const stored = (await server.api('GET', '/v1/projects/errors/errors')).body;
    expect(JSON.stringify([smtp.messages, events(), stored])).not.toMatch(/hunter2|private/);
  });
});

test('running out of memory is named, until a restart', async () => {
  const server = await testServer();
  const shiponce = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  await visit((await server.deploy('app', APP)).url, '/hoard', { method: 'POST' });
  const incidents = async () => (await server.api('GET', '/v1/projects/app')).body.project.incidents;
  await expect.poll(incidents, WAIT).toMatchObject([{ kind: 'out_of_memory' }]);
  expect((await shiponce(['status', 'app'])).stdout).toContain('Service "web" ran out of memory');
  expect((await shiponce(['errors', 'app'])).stdout).toContain('heap out of memory');
  await shiponce(['restart', 'app']);
  expect(await incidents()).toEqual([]);
});

test('any number of failed paths takes bounded room, and each still counts', () => {
  const list = [];
  for (let index = 0; index < 10_000; index++)
    addFailed(list, { method: 'GET', path: `/${index}`, status: 500 + (index % 90), count: 1 });
  expect([list.length, list.reduce((sum, { count }) => sum + count, 0)]).toEqual([21, 10_000]);
});
