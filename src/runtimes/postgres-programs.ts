import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { ShiponceError } from '../errors/error.js';
import type { ClientRun } from './postgres-host.js';

export const INSTALL_ADVICE =
  'Install PostgreSQL 13 or later on the server (Debian and Ubuntu: apt install postgresql; Fedora: dnf install postgresql-server postgresql-contrib; macOS: brew install postgresql@17)';

/** Where packages keep the programs of each version, off `PATH`. */
const VERSIONED: [parent: string, name: RegExp][] = [
  ['/usr/lib/postgresql', /^\d+$/],
  ['/usr', /^pgsql-\d+$/],
  ['/usr/libexec', /^postgresql\d+$/],
  ['/opt/homebrew/opt', /^postgresql@\d+$/],
  ['/usr/local/opt', /^postgresql@\d+$/],
];

/** The folder of the machine's own copy of a program, of a major version that is wanted. `PATH` goes first, then the newest. */
export async function findProgram(name: string, isWanted: (version: number) => boolean): Promise<string | undefined> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  for (const [parent, pattern] of VERSIONED) {
    const names = (await readdir(parent).catch(() => [])).filter((each) => pattern.test(each));
    folders.push(
      ...names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((each) => join(parent, each, 'bin')),
    );
  }
  for (const path of folders.map((folder) => join(folder, name)).filter((each) => existsSync(each))) {
    const real = await realpath(path);
    // Debian's wrapper is a slow way to one of the folders that come later.
    if (real.endsWith('/pg_wrapper')) continue;
    const { stdout } = await execa(path, ['--version'], { reject: false });
    if (isWanted(Number(/\) (\d+)/.exec(stdout ?? '')?.[1]))) return dirname(real);
  }
  return undefined;
}

export const findClient = ({ argv: [program], version }: ClientRun) => findProgram(program, (each) => each >= version);

/** Runs one of the machine's own client programs. */
export async function* runOwnClient(run: ClientRun, found?: string): AsyncGenerator<Buffer> {
  const { argv, version, env, input, signal } = run;
  const [program, ...args] = argv;
  const folder = found ?? (await findClient(run));
  if (!folder) {
    throw new ShiponceError(
      'database_unavailable',
      `The server has no ${program} of version ${version} or later. Install PostgreSQL's client programs there (Debian and Ubuntu: apt install postgresql-client-${version}).`,
    );
  }
  const child = execa(join(folder, program), args, {
    env: { ...env, LC_ALL: 'C' },
    extendEnv: false,
    ...(input ? { input } : { stdin: 'ignore' }),
    buffer: { stdout: false },
    encoding: 'buffer',
    cancelSignal: signal,
    reject: false,
  });
  try {
    yield* child.stdout;
    const { failed, stderr, shortMessage, cause } = await child;
    signal.throwIfAborted();
    if (cause instanceof ShiponceError) throw cause;
    if (failed)
      throw new Error(
        Buffer.from(stderr ?? [])
          .toString()
          .trim() || shortMessage,
      );
  } finally {
    child.kill();
  }
}
