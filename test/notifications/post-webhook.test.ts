import { once } from 'node:events';
import { expect, test } from 'vitest';
import { postWebhook } from '../../src/notifications/post-webhook.js';
import { startReceiver } from '../support/receiver.js';

const secret = `whsec_${Buffer.alloc(32).toString('base64')}`;
const post = (url, options) =>
  postWebhook(
    { url, secret },
    { id: 'm1', payload: '{}' },
    { privateRanges: ['127.0.0.1'], signal: new AbortController().signal, ...options },
  );

test.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
  'loopback spelled %s is not reached unless it is listed',
  async (host) => {
    const receiver = await startReceiver();
    await expect(post(`http://${host}:${receiver.port}/`, { privateRanges: [] })).rejects.toThrow('private address');
    expect(receiver.requests).toEqual([]);
  },
);

test('the address that was checked is the one connected to, and each delivery checks anew', async () => {
  const receiver = await startReceiver();
  const answers = [['127.0.0.2', '127.0.0.1'], ['127.0.0.2']];
  const resolve = async () => answers.shift().map((address) => ({ address, family: 4 }));
  const url = `http://hooks.localhost:${receiver.port}/`;

  await post(url, { resolve });
  expect(answers).toHaveLength(1);
  await expect(post(url, { resolve })).rejects.toThrow('private address');
  expect(receiver.requests.map(({ headers }) => headers.host)).toEqual([`hooks.localhost:${receiver.port}`]);
});

test('a redirect is a failure, and is not followed', async () => {
  const target = await startReceiver();
  const receiver = await startReceiver((response) => response.writeHead(307, { location: target.url }).end());
  await expect(post(receiver.url)).rejects.toThrow('307. Redirects are not followed');
  expect(target.requests).toEqual([]);
});

test('an answer that never ends is hung up on', async () => {
  let closed: Promise<unknown>;
  const receiver = await startReceiver((response) => {
    closed = once(response, 'close');
    response.write('and so on');
  });
  await post(receiver.url);
  await expect(closed).resolves.toEqual([]);
});

test('a receiver that switches protocols is a failure', async () => {
  const receiver = await startReceiver(({ socket }) =>
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n'),
  );
  await expect(post(receiver.url)).rejects.toThrow('no HTTP answer');
});
