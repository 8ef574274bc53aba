import { randomInt } from 'node:crypto';
import { mkdir, readlink, rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { ShiponceError } from '../../errors/error.js';
import { ifAbsent } from '../../errors/if-absent.js';
import type { Folders } from './folders.js';

// Outside the system's range for outgoing connections, one of which could take the port before the app binds it.
const [FIRST, LAST] = process.platform === 'linux' ? [61_000, 65_535] : [33_000, 49_000];

// On Linux a private service has a loopback address of its own, and only this finds a port that is held there.
const PROBED_HOST = process.platform === 'linux' ? '0.0.0.0' : '127.0.0.1';

/** Reserves a free port for an instance. A link named for it keeps it from others, however late the app binds. */
export async function reservePort(
  folders: Folders,
  name: string,
  pick = () => randomInt(FIRST, LAST),
): Promise<number> {
  await mkdir(folders.ports, { recursive: true });
  for (let attempt = 0; attempt < 500; attempt++) {
    const port = pick();
    try {
      await symlink(name, join(folders.ports, String(port)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') continue;
      throw error;
    }
    if (await isFree(port)) return port;
    await releasePort(folders, name, port);
  }
  throw new ShiponceError(
    'start_failed',
    `No port from ${FIRST} to ${LAST} is free. Stop some apps, or let them sleep.`,
  );
}

export async function releasePort(folders: Folders, name: string, port: number | string): Promise<void> {
  const link = join(folders.ports, String(port));
  if ((await readlink(link).catch(ifAbsent)) === name) await rm(link, { force: true });
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).once('error', () => resolve(false));
    server.listen(port, PROBED_HOST, () => server.close(() => resolve(true)));
  });
}
