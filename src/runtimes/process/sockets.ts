import { readFile, readlink } from 'node:fs/promises';
import { execa } from 'execa';
import type { Listener } from '../runtime.js';
import { listeningSockets } from '../tcp-table.js';
import { namesIn } from './folders.js';

const LOOPBACK: Record<string, string> = { '0.0.0.0': '127.0.0.1', '*': '127.0.0.1', '[::]': '[::1]' };

/** The TCP sockets that these very processes listen on. */
export async function listenersOf(pids: number[]): Promise<Listener[]> {
  if (pids.length === 0) return [];
  const sockets = await (process.platform === 'linux' ? fromProc(pids) : fromLsof(pids));
  return [...new Set(sockets)].map((bound) => {
    const colon = bound.lastIndexOf(':');
    const host = bound.slice(0, colon);
    return { bound, address: (LOOPBACK[host] ?? host) + bound.slice(colon) };
  });
}

async function fromProc(pids: number[]): Promise<string[]> {
  const open = new Set<string>();
  for (const pid of pids) {
    const descriptors = await namesIn(`/proc/${pid}/fd`).catch(() => []);
    for (const descriptor of descriptors) open.add(await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => ''));
  }
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'latin1').catch(() => '')),
  );
  return listeningSockets(tables.join('\n'))
    .filter(({ inode }) => open.has(`socket:[${inode}]`))
    .map(({ host, port }) => `${host}:${port}`);
}

async function fromLsof(pids: number[]): Promise<string[]> {
  const { stdout } = await execa('lsof', ['-nP', '-a', '-p', pids.join(), '-iTCP', '-sTCP:LISTEN', '-Fn'], {
    lines: true,
    reject: false,
  });
  return stdout.filter((line) => line.startsWith('n')).map((line) => line.slice(1));
}
