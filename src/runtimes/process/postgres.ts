import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdir, open, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { lockInstance } from '../../database/instance-lock.js';
import { ShiponceError } from '../../errors/error.js';
import { ifAbsent } from '../../errors/if-absent.js';
import type { ClusterLaunch, PostgresHost } from '../postgres-host.js';
import { findProgram, INSTALL_ADVICE, runOwnClient } from '../postgres-programs.js';
import { processTable } from './process-table.js';

const LOOPBACK = '127.0.0.1';
const OLDEST = 13;
const WAIT_MS = 120_000;

export const certificateFileIn = (dataDir: string) => join(dataDir, 'postgres/data/server.crt');

/** Runs the cluster from the machine's own programs, in `postgres/` of the data folder. */
export function createProcessPostgres(dataDir: string): PostgresHost {
  const folder = join(dataDir, 'postgres');
  const read = (path: string) => readFile(join(folder, path), 'utf8').catch(ifAbsent);

  /** The id of the process that was launched, while it lives. */
  async function livingPid(): Promise<number | undefined> {
    const { pid, identity } = JSON.parse((await read('process.json')) || '{}');
    return identity && (await processTable.identify(pid)) === identity ? pid : undefined;
  }

  async function programs(): Promise<string> {
    const made = Number(await read('data/PG_VERSION'));
    const found = await findProgram('initdb', (version) => (made ? version === made : version >= OLDEST));
    if (found) return found;
    throw new ShiponceError(
      'database_unavailable',
      made
        ? `The apps' databases in ${folder} were made by PostgreSQL ${made}, whose programs are no longer on the server. Install that version again (Debian and Ubuntu: apt install postgresql-${made}).`
        : `This app needs a PostgreSQL database, and the server has neither Docker nor PostgreSQL. ${INSTALL_ADVICE}, or set SHIPONCE_APP_DATABASE_URL there. Or give the app a DATABASE_URL of its own, or set "database": false in shiponce.json.`,
    );
  }

  /** PostgreSQL refuses to run as root, so the folder goes to another user. */
  async function otherUser() {
    if (process.getuid?.() !== 0) return undefined;
    const { uid, gid } = await stat(folder);
    if (uid !== 0) return { uid, gid };
    const name = (await execa('id', ['postgres'], { reject: false })).failed ? 'nobody' : 'postgres';
    const idOf = async (flag: string) => Number((await execa('id', [flag, name])).stdout);
    const user = { uid: await idOf('-u'), gid: await idOf('-g') };
    await chown(folder, user.uid, user.gid);
    return user;
  }

  async function launch({ script, env }: ClusterLaunch): Promise<void> {
    const bin = await programs();
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const user = await otherUser();
    // PostgreSQL would take a zombie, or any process that has been given the same id since, for a living server.
    if (await read('process.json')) await rm(join(folder, 'data/postmaster.pid'), { force: true });
    await rm(join(folder, 'process.json'), { force: true });
    const [handle, log] = await Promise.all([open(folder, 'r'), open(join(folder, 'server.log'), 'w', 0o600)]);
    try {
      // That user may not pass through the data folder, so it is handed its own folder already open.
      const CLUSTER = user && process.platform === 'linux' ? '/proc/self/fd/3' : folder;
      const LOCALE = process.platform === 'linux' ? 'C.UTF-8' : 'en_US.UTF-8';
      const child = spawn('/bin/sh', ['-c', script], {
        ...user,
        cwd: '/',
        detached: true,
        env: { ...env, CLUSTER, LOCALE, LC_ALL: 'C', PATH: `${bin}:/usr/bin:/bin` },
        stdio: ['ignore', log.fd, log.fd, handle.fd],
      });
      await once(child, 'spawn');
      child.unref();
      const record = await open(join(folder, 'process.json'), 'wx', 0o600);
      const identity = await processTable.identify(child.pid as number);
      await record.writeFile(JSON.stringify({ pid: child.pid, identity })).finally(() => record.close());
    } finally {
      await Promise.all([handle.close(), log.close()]);
    }
  }

  /** Several processes can share a data folder. */
  async function exclusively(work: () => Promise<void>): Promise<void> {
    for (const deadline = performance.now() + WAIT_MS; ; await delay(50)) {
      let unlock: () => void;
      try {
        unlock = lockInstance(dataDir, '.postgres', 0);
      } catch (error) {
        if (error instanceof ShiponceError && performance.now() < deadline) continue;
        throw error;
      }
      return work().finally(unlock);
    }
  }

  return {
    place: async () => ({ host: LOOPBACK, appHost: LOOPBACK, listen: LOOPBACK }),
    launch: (request) => exclusively(async () => ((await livingPid()) ? undefined : launch(request))),
    async failure() {
      if (await livingPid()) return undefined;
      return ((await read('server.log')) ?? '').slice(-1500);
    },
    stop: () =>
      exclusively(async () => {
        const pid = await livingPid();
        if (pid) process.kill(pid, 'SIGINT');
        const deadline = performance.now() + WAIT_MS;
        while ((await livingPid()) && performance.now() < deadline) await delay(20);
      }),
    admit: async () => {},
    run: (run) => runOwnClient(run),
  };
}
