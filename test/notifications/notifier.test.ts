import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { takeMessage } from '../../src/notifications/deliveries.js';
import { startNotifier } from '../../src/notifications/notifier.js';
import { addWebhook, listWebhooks } from '../../src/notifications/webhooks.js';
import { Keyring } from '../../src/secrets/keyring.js';
import { emptyDatabase, onEachDatabase } from '../support/databases.js';
import { startReceiver } from '../support/receiver.js';
import { startSmtp } from '../support/smtp.js';

async function outbox(dialect, env = {}) {
  const location = await emptyDatabase(dialect);
  const config = readConfig({ SHIPONCE_WEBHOOK_PRIVATE_RANGES: '127.0.0.1', ...env });
  async function connect() {
    const database = await openDatabase(location);
    onTestFinished(() => database.close());
    return { database, config, keyring: new Keyring('k'.repeat(32)), logger: pino({ level: 'silent' }) };
  }
  const deps = await connect();
  const { db, now } = deps.database;
  return {
    ...deps,
    hook: async ({ url }) => (await addWebhook(deps, 'admin', { url })).webhook.id,
    add: (id, destination, row) =>
      db
        .insertInto('outbox')
        .values({ id, destination, payload: '{}', due_at: now, created_at: now, ...row })
        .execute(),
    rows: () => db.selectFrom('outbox').selectAll().select(now.as('now')).execute(),
    lastErrors: async () => (await listWebhooks(deps.database, 'admin')).map(({ lastError }) => lastError),
    async start(options) {
      const notifier = startNotifier({ ...(await connect()), ...options });
      onTestFinished(notifier.stop);
      return notifier;
    },
  };
}

const idsOf = ({ requests }) => requests.map(({ headers }) => headers['webhook-id']);

onEachDatabase('the notifier', (dialect) => {
  test('three of them deliver each message once, and leave no row', async () => {
    const box = await outbox(dialect);
    const receiver = await startReceiver();
    const hooks = [await box.hook(receiver), await box.hook(receiver)];
    await Promise.all([box.start(), box.start(), box.start()]);
    const ids = Array.from({ length: 40 }, (_, index) => `m${index}`);
    for (const [index, id] of ids.entries()) await box.add(id, hooks[index % 2], { due_at: box.database.fromNow(-1) });
    box.database.announce('outbox');

    await expect.poll(box.rows).toEqual([]);
    expect(idsOf(receiver).sort()).toEqual(ids.sort());
  });

  test('of simultaneous takers one gets the message, and another does once its lease is over', async () => {
    const box = await outbox(dialect);
    await box.add('m', 'email');
    const taken = await Promise.all(Array.from({ length: 8 }, () => takeMessage(box.database, [])));
    expect(taken.filter(Boolean)).toHaveLength(1);
    await box.database.db.updateTable('outbox').set({ due_at: 0 }).execute();
    expect(await takeMessage(box.database, [])).toMatchObject({ id: 'm', attempts: 2 });
  });

  test('a failed delivery is retried under the same id, and its error shows until one succeeds', async () => {
    const box = await outbox(dialect);
    const held = [];
    const receiver = await startReceiver((response, count) =>
      count === 1 ? response.writeHead(500).end() : held.push(response),
    );
    await box.add('m', await box.hook(receiver));
    await box.start();

    await expect.poll(() => idsOf(receiver)).toEqual(['m', 'm']);
    expect(await box.lastErrors()).toEqual(['The receiver answered 500.']);
    held[0].end();
    await expect.poll(box.rows).toEqual([]);
    expect(await box.lastErrors()).toEqual([null]);
  });
});

test('waits grow with each try, and a message is given up after three days', async () => {
  const box = await outbox('sqlite');
  const hook = await box.hook(await startReceiver((response) => response.writeHead(503).end()));
  await box.add('tried', hook, { attempts: 10, due_at: 0 });
  await box.add('old', hook, { created_at: box.database.fromNow(-4 * 86_400_000) });
  await box.add('orphan', 'a-removed-webhook');
  await box.start();

  await expect.poll(box.rows).toMatchObject([{ id: 'tried', attempts: 11 }]);
  const [{ due_at, now }] = await box.rows();
  expect((due_at - now) / 1000).toSatisfy((seconds) => seconds > 600 && seconds <= 1024);
});

test('a receiver that hangs with a backlog holds up no other', async () => {
  const box = await outbox('sqlite');
  const [slow, quick] = [await startReceiver(() => {}), await startReceiver()];
  const slowHook = await box.hook(slow);
  for (let index = 0; index < 250; index++) await box.add(`slow${index}`, slowHook, { due_at: index });
  await box.add('quick', await box.hook(quick));
  const notifier = await box.start({ tryMs: 600_000 });

  await expect.poll(() => [idsOf(slow), idsOf(quick)]).toEqual([['slow0'], ['quick']]);
  await notifier.stop();
  expect(await box.rows()).toHaveLength(250);
  expect((await box.lastErrors()).filter(Boolean)).toEqual(['Shiponce stopped before the answer came.']);
});

test('a try is cut off at its time limit', async () => {
  const box = await outbox('sqlite');
  await box.add('m', await box.hook(await startReceiver(() => {})));
  await box.start({ tryMs: 50 });
  await expect.poll(box.lastErrors).toEqual(['No answer within 0.05 s.']);
});

test("an email is sent with the URL's login, and its subject and body stay text", async () => {
  const smtp = await startSmtp({
    authOptional: false,
    disabledCommands: [],
    onAuth: ({ username, password }, _, done) => done(null, password === 'p@ss/word' && { user: username }),
  });
  onTestFinished(smtp.stop);
  const box = await outbox('sqlite', { SHIPONCE_SMTP_URL: `smtp://me:p%40ss%2Fword@127.0.0.1:${smtp.port}` });
  const email = { to: 'owner@example.com', subject: 'Café\r\nBcc: x@example.com', text: 'a\n.\nQUIT\n<b>é</b>\n' };
  await box.add('m', 'email', { payload: JSON.stringify(email) });
  await box.start();

  await expect.poll(box.rows).toEqual([]);
  expect(smtp.messages).toMatchObject([{ to: [email.to], subject: 'Café Bcc: x@example.com', text: email.text }]);
  const headers = Object.fromEntries(smtp.messages[0].headers.map(({ key, value }) => [key, value]));
  expect(headers).toMatchObject({ 'content-type': 'text/plain; charset=utf-8', 'message-id': '<m@localhost>' });
  expect(headers).not.toHaveProperty('bcc');
});
