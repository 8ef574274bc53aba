import type { Socket } from 'node:net';
import type { Transport } from '../sdk/transport.js';

const CONNECT_MS = 10_000;

/** Node's own HTTP client, as the global `fetch` is slow to load. */
export const nodeTransport: Transport = ({ url, method, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    // An `import` of node:http reads every export, and in later Node versions one of them loads `fetch`.
    const { request } = process.getBuiltinModule(/^https:/i.test(url) ? 'node:https' : 'node:http');
    const sending = request(url, { method, headers, signal }, (response) => {
      const header = (name: string) => response.headers[name]?.toString();
      resolve({ status: response.statusCode ?? 0, header, body: response });
    }).on('error', reject);
    sending.once('socket', limitConnecting);
    if (typeof body !== 'object' || !('stream' in body)) return void sending.end(body);
    sending.setHeader('content-length', body.size);
    process.getBuiltinModule('node:stream/promises').pipeline(body.stream(), sending).catch(reject);
  });

function limitConnecting(socket: Socket): void {
  if (!socket.connecting) return;
  const giveUp = () => socket.destroy(Object.assign(new Error('connecting timed out'), { code: 'CONNECT_TIMEOUT' }));
  const timer = setTimeout(giveUp, CONNECT_MS).unref();
  socket.once('connect', () => clearTimeout(timer));
}
