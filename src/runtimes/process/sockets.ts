import { readFile, readlink } from 'node:fs/promises';
import { execa } from 'execa';
import type { Listener } from '../runtime.js';
import { listeningSockets } from '../tcp-table.js';
import { namesIn } from './folders.js';

const ANY_HOST = ['0.0.0.0', '[::]', '*'];

interface Socket {
  host: string;
  port: number;
  own: boolean;
}

/**
 * The TCP sockets that these very processes listen on. Systems let two programs listen on one port, by another
 * address or by SO_REUSEPORT. Such a port gets no address, as either could answer there.
 */
export async function listenersOf(pids: number[]): Promise<Listener[]> {
  if (pids.length === 0) return [];
  const sockets = await (process.platform === 'linux' ? fromProc(pids) : fromLsof(pids));
  const shared = new Set(sockets.filter(({ own }) => !own).map(({ port }) => port));
  const listeners = sockets
    .filter(({ own }) => own)
    .map(({ host, port }) => ({
      bound: `${host}:${port}`,
      address: shared.has(port) ? undefined : `${ANY_HOST.includes(host) ? '127.0.0.1' : host}:${port}`,
    }));
  return [...new Map(listeners.map((listener) => [listener.bound, listener])).values()];
}

async function fromProc(pids: number[]): Promise<Socket[]> {
  // The tables come first, so that a socket which the app opens meanwhile is not taken for another program's.
  const read = (table: string) => readFile(`/proc/net/${table}`, 'latin1').catch(() => '');
  const sockets = listeningSockets((await Promise.all(['tcp', 'tcp6'].map(read))).join('\n'));
  const open = new Set<string>();
  for (const pid of pids) {
    const descriptors = await namesIn(`/proc/${pid}/fd`).catch(() => []);
    for (const descriptor of descriptors) open.add(await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => ''));
  }
  return sockets.map(({ host, port, inode }) => ({ host, port, own: open.has(`socket:[${inode}]`) }));
}

/** lsof prints a line `p<pid>` for each process, and after it `n<host>:<port>` for each of its sockets. */
async function fromLsof(pids: number[]): Promise<Socket[]> {
  const { stdout } = await execa('lsof', ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fpn'], { reject: false });
  return stdout.split(/^p/m).flatMap((lines) => {
    const own = pids.includes(Number.parseInt(lines, 10));
    return [...lines.matchAll(/^n(.+):(\d+)$/gm)].map(([, host = '', port]) => ({ host, port: Number(port), own }));
  });
}
