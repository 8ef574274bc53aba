import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { listeningSockets } from '../tcp-table.js';
import { execute } from './containers.js';
import type { Engine } from './engine.js';

const ENGINE_NAME_SERVER = '127.0.0.11';

export const tcpTablesOf = (pid: number | string) => [`/proc/${pid}/net/tcp`, `/proc/${pid}/net/tcp6`];

/** The app's sockets in a container's TCP tables. */
export const appSockets = (tables: string) =>
  listeningSockets(tables).filter(({ host }) => host !== ENGINE_NAME_SERVER);

/** The sockets that a running container listens on. */
export async function socketsIn({ docker }: Engine, id: string, pid: number) {
  const read = (path: string) => readFile(path, 'latin1').catch(() => '');
  // The pid means this container only where the server sees the engine's processes.
  if ((await read(`/proc/${pid}/cgroup`)).includes(id)) {
    return appSockets((await Promise.all(tcpTablesOf(pid).map(read))).join('\n'));
  }
  let tables = '';
  const keep = (text: string) => {
    if (tables.length < 2 ** 20) tables += text;
  };
  const reading = execute(docker.getContainer(id), keep, { Cmd: ['cat', ...tcpTablesOf('self')] }).catch(() => {});
  await Promise.race([reading, delay(5000, undefined, { ref: false })]);
  return appSockets(tables);
}
