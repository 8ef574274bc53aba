import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { newAccount } from '../support/accounts.js';
import { onEachDatabase } from '../support/databases.js';
import { gatedSite } from '../support/gated-site.js';
import { freePort } from '../support/ports.js';
import { startReceiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';

const LOOPBACK = { SHIPONCE_WEBHOOK_PRIVATE_RANGES: '127.0.0.1' };
const site = { 'index.html': 'hello' };
/** Fails at once, as there is nothing to serve. */
const broken = (text = 'a') => ({ 'notes.txt': text });
const building = (script) => ({
  'package.json': JSON.stringify({ scripts: { build: 'node build.cjs', start: 'node build.cjs' } }),
  'build.cjs': script,
});

async function mailbox(options) {
  const smtp = await startSmtp(options);
  onTestFinished(smtp.stop);
  return smtp;
}

/** A message is written with its status, so an empty outbox means that no more are coming. */
const delivered = (server) =>
  expect
    .poll(async () => (await server.api('GET', '/metrics')).body.match(/(?<=^shiponce_outbox_messages\S+ )\d+/gm))
    .toEqual(['0', '0']);

onEachDatabase('notifications', (dialect) => {
  test('a run of failures of the same inputs sends one email, to the owner', async () => {
    const smtp = await mailbox();
    const server = await testServer({ dialect, ...smtp.env });
    const first = await server.deploy('shop', broken());
    await server.deploy('shop', broken());
    await server.deploy('shop', broken());
    const changed = await server.deploy('shop', broken('b'));
    const live = await server.deploy('shop', site);
    const afterSuccess = await server.deploy('shop', broken('b'));
    const others = await server.deploy('blog', broken(), {}, (await newAccount(server, 'other')).headers);
    await delivered(server);

    expect(smtp.messages).toHaveLength(4);
    const about = ({ id }) => smtp.messages.find(({ text }) => text.includes(id));
    expect(about(first)).toMatchObject({ to: ['admin@example.com'], subject: 'Shiponce: the publish of shop failed' });
    expect(about(first).text).toContain(first.error.message.split('\n')[0]);
    expect(about(changed).text).toContain('No version of this project is live.');
    expect(about(afterSuccess).text).toContain(`(deployment ${live.number}) is still live at ${live.url}`);
    expect(about(others).to).toEqual(['other@example.com']);
  });

  test("webhooks get signed final statuses, of their own account's and project's deployments", async () => {
    const server = await testServer({ dialect, ...LOOPBACK });
    const [all, one, others] = [await startReceiver(), await startReceiver(), await startReceiver()];
    const other = (await newAccount(server, 'other')).headers;
    const { secret, webhook } = (await server.api('POST', '/v1/webhooks', { url: all.url })).body;
    await server.api('POST', '/v1/webhooks', { url: one.url, project: 'blog' });
    await server.api('POST', '/v1/webhooks', { url: others.url }, other);

    const [shop, blog] = [await server.deploy('shop', site), await server.deploy('blog', broken())];
    await delivered(server);

    const events = all.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
    expect(events).toEqual([
      { type: 'deployment.succeeded', timestamp: shop.finishedAt, data: { deployment: shop } },
      { type: 'deployment.failed', timestamp: blog.finishedAt, data: { deployment: blog } },
    ]);
    expect(one.requests.map(({ body }) => JSON.parse(body))).toEqual([events[1]]);
    expect(others.requests).toEqual([]);

    expect((await server.api('DELETE', `/v1/webhooks/${webhook.id}`, undefined, other)).status).toBe(404);
    expect((await server.api('GET', '/v1/webhooks')).body.webhooks).toContainEqual(webhook);
    expect((await server.api('DELETE', `/v1/webhooks/${webhook.id}`)).status).toBe(204);
    await server.deploy('shop', broken());
    await delivered(server);
    expect(all.requests).toHaveLength(2);
  });
});

test('an email waits through a restart for its mail server, and holds the masked end of the log', async () => {
  const port = await freePort();
  const server = await testServer({
    SHIPONCE_SMTP_URL: `smtp://127.0.0.1:${port}`,
    SHIPONCE_ADMIN_EMAIL: 'a@example.com',
  });
  await server.api('PATCH', '/v1/projects/shop/env', { API_KEY: 'very-secret-value' });
  await server.deploy('shop', building('console.log("key is", process.env.API_KEY); process.exit(3)'));
  await expect.poll(server.output).toContain('A notification failed');
  await server.stop();

  const smtp = await mailbox({ port });
  await delivered(await testServer(server.env));
  expect(smtp.messages).toHaveLength(1);
  expect(smtp.messages[0].text).toMatch(/End of the log:\n(.*\n)* {4}key is /);
  expect(smtp.messages[0].text).not.toContain('very-secret-value');
});

test('a duplicate, a superseded and a cancelled publish, and a crash, send no email', async () => {
  const [smtp, receiver] = [await mailbox(), await startReceiver()];
  const crashing = await testServer({ ...smtp.env, ...LOOPBACK });
  await crashing.api('POST', '/v1/webhooks', { url: receiver.url });
  const endless = gatedSite('never').files;
  const { id } = (await crashing.publish('shop', endless)).body.deployment;
  await expect
    .poll(async () => (await crashing.api('GET', `/v1/deployments/${id}`)).body.deployment.status)
    .toBe('building');
  await crashing.stop('SIGKILL');

  const server = await testServer(crashing.env);
  expect((await server.publish('shop', endless)).body.code).toBe('publish_in_progress');
  await server.publish('shop', broken(), { ifBusy: 'queue' });
  const last = await server.publish('shop', site, { ifBusy: 'queue' });
  await server.api('POST', `/v1/deployments/${id}/cancel`);
  await server.finished(last.body.deployment.id);
  await delivered(server);

  expect(smtp.messages).toEqual([]);
  const types = receiver.requests.map(({ body }) => JSON.parse(body).type);
  expect(types.sort()).toEqual(['deployment.cancelled', 'deployment.succeeded', 'deployment.superseded']);
});

test('a webhook is refused for a private address, a password, another scheme, or past the limit', async () => {
  const [server, receiver] = [await testServer(LOOPBACK), await startReceiver()];
  const add = async (url) => (await server.api('POST', '/v1/webhooks', { url })).body.code;
  expect(await add(`http://127.0.0.2:${receiver.port}/`)).toBe('webhook_refused');
  expect(await add(receiver.url.replace('//', '//me:secret@'))).toBe('webhook_refused');
  expect(await add(receiver.url.replace('http', 'ftp'))).toBe('invalid_request');
  const codes = await Promise.all(Array.from({ length: 22 }, () => add(receiver.url)));
  expect(codes.filter(Boolean)).toEqual(['too_many_webhooks', 'too_many_webhooks']);
});
