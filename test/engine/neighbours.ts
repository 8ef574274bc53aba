import { once } from 'node:events';
import { createServer } from 'node:http';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

/** A port that accepts connections on every address of the engine's namespace. */
export async function hostListener() {
  const server = createServer((_, response) => response.end()).listen(0, '0.0.0.0');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address().port;
}

const LISTEN = `require('http').createServer((_, response) => response.end()).listen(80, () => console.log('up'))`;

/**
 * Another machine: a namespace joined to the engine's, that listens on port 80 of its addresses. It routes through
 * `via`, the engine's end of the link, and ends with its process.
 */
export async function neighbour(link, via, addresses) {
  const machine = execa('unshare', ['--net', process.execPath, '-e', LISTEN], { reject: false });
  onTestFinished(async () => {
    machine.kill();
    await machine;
  });
  await once(machine.stdout, 'data');
  const there = (...argv) => execa('nsenter', ['--net', '--target', String(machine.pid), ...argv]);
  const ip = (commands) => execa('ip', ['-batch', '-'], { input: commands.join('\n') });
  await ip([
    `link add ${link} type veth peer name eth0 netns ${machine.pid}`,
    `addr add ${via}/32 dev ${link}`,
    `link set ${link} up`,
    ...addresses.map((address) => `route add ${address} dev ${link}`),
  ]);
  for (const address of addresses) await there('ip', 'addr', 'add', `${address}/32`, 'dev', 'eth0');
  await there('ip', 'link', 'set', 'eth0', 'up');
  await there('ip', 'route', 'add', 'default', 'via', via, 'dev', 'eth0', 'onlink');
  return { reach: async (targets) => reached((await there(process.execPath, '-e', probe(targets))).stdout) };
}

/**
 * JavaScript that prints, and evaluates to, the names of the `host:port` targets that answer. An accepted
 * connection is not enough, as the engine's userland proxy accepts before it is refused.
 */
export const probe = (targets) => `
  Promise.all(Object.entries(${JSON.stringify(targets)}).map(([name, target]) => new Promise((resolve) => {
    const [, host, port] = /^(.*):(\\d+)$/.exec(target);
    // Apps on one bridge are dropped in silence. All else answers or is refused.
    const socket = require('net').connect({ host, port, timeout: name.endsWith('App') ? 3000 : 30000 });
    const end = (names) => () => { socket.destroy(); resolve(names) };
    socket.write('GET / HTTP/1.0\\r\\n\\r\\n');
    socket.on('data', end([name])).on('close', end([])).on('error', end([])).on('timeout', end([]));
  }))).then((names) => { const line = 'reached [' + names.flat() + ']'; console.log(line); return line })`;

export const reached = (text) => /^reached \[(.*)\]/m.exec(text)[1].split(',').filter(Boolean);
