import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { freePort } from './ports.js';

const DEBIAN = '/usr/lib/postgresql';
const folders = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
  ...(process.env.PATH ?? '').split(delimiter),
];
const bin = folders.find((folder) => existsSync(join(folder, 'initdb')));

export const hasPostgres = bin !== undefined;

/** A throw-away PostgreSQL server on loopback, with its default durability. */
export async function startPostgres() {
  const directory = mkdtempSync(join(tmpdir(), 'shiponce-postgres-'));
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) await execa('chown', [`${user.uid}:${user.gid}`, directory]);
  const run = (program, ...args) => execa(join(bin, program), ['-D', directory, ...args], { ...user, cwd: directory });
  const options = `-p ${port} -k ${directory} -c listen_addresses=127.0.0.1 -c max_connections=500`;
  const start = () => run('pg_ctl', '-w', '-l', 'server.log', '-o', options, 'start');
  const stop = (mode = 'immediate') => run('pg_ctl', '-w', '-m', mode, 'stop');

  await run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    start,
    stop,
    async remove() {
      if (existsSync(join(directory, 'postmaster.pid'))) await stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
