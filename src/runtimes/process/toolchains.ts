import { existsSync } from 'node:fs';
import { mkdir, realpath, rm, stat, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import semver, { type SemVer } from 'semver';
import { ShiponceError } from '../../errors/error.js';
import { sha256 } from '../../files/hash-file.js';
import type { Toolchain } from '../../plan/recipe.js';
import { programFolders, TOOLCHAIN_LINK } from './environment.js';
import { type Folders, namesIn } from './folders.js';

/** Where version managers and installers keep toolchains. Their shims are of no use, as apps have another home folder. */
const PLACES = [
  ...['.pyenv/versions/*/bin', '.rbenv/versions/*/bin', '.nvm/versions/node/*/bin', '.rustup/toolchains/*/bin'],
  ...['.asdf/installs/*/*/bin', '.local/share/mise/installs/*/*/bin', '.local/share/uv/python/*/bin'],
  ...['.local/share/fnm/node-versions/*/installation/bin', '.volta/tools/image/node/*/bin'],
  ...['.sdkman/candidates/java/*/bin', 'sdk/*/bin', '.deno/bin', '/usr/lib/jvm/*/bin', '/usr/local/go/bin'],
];

export interface Found {
  /** The toolchain's first program. */
  path: string;
  version: SemVer;
}

const versions = new Map<string, Promise<SemVer | null>>();

/** The machine's toolchain that suits an app best. It says in the log which that is, and throws if there is none. */
export async function findToolchain(
  toolchain: Toolchain,
  log: (text: string) => void,
  home = homedir(),
): Promise<Found> {
  const { name, wanted, preferred, programs, needs = [], howToGet } = toolchain;
  const accepts = ({ version }: Found, range = '*') => semver.satisfies(version, range);
  const all: Found[] = [];
  for await (const each of installed(toolchain, home)) {
    all.push(each);
    if (accepts(each, wanted?.range) && accepts(each, preferred)) break;
  }
  const fitting = all.filter((each) => accepts(each, wanted?.range));
  const found = fitting.find((each) => accepts(each, preferred)) ?? fitting[0] ?? nearest(all, wanted?.range);
  const folders = found ? [dirname(found.path), ...programFolders()] : [];
  const missing = found ? needs.find((need) => !folders.some((each) => existsSync(join(each, need)))) : programs[0];
  if (!found || missing) {
    throw new ShiponceError(
      'toolchain_missing',
      `This ${name} app needs \`${missing}\`, which the server's machine does not have. To get it, ${howToGet}. Or install Docker and set SHIPONCE_RUNTIME=docker, which needs no toolchain.`,
    );
  }
  if (wanted && fitting.length === 0) {
    log(
      `Note: ${wanted.from} asks for ${name} ${wanted.range}, which this machine does not have, so the app gets ${name} ${found.version}. To get it, ${howToGet}.\n`,
    );
  } else if (wanted || found.path !== process.execPath) {
    log(`Using ${name} ${found.version}${wanted ? `, as ${wanted.from} asks for ${wanted.range}` : ''}.\n`);
  }
  return found;
}

/** The oldest that is not too old, or else the newest. */
function nearest(all: Found[], range = '*'): Found | undefined {
  const least = semver.minVersion(range);
  const sorted = all.toSorted((a, b) => a.version.compare(b.version));
  return (
    sorted.find(({ version }) => least && version.compare(`${least.major}.${least.minor}.0`) >= 0) ?? sorted.at(-1)
  );
}

/** In the order of the `PATH`, with a version manager's toolchains in the place of its shims, and then all others. */
async function* installed({ programs: [program], versionArgs = ['--version'] }: Toolchain, home: string) {
  const managed = async (places: string[]) =>
    (await Promise.all(places.map((place) => expand(place.startsWith('/') ? place : join(home, place))))).flat();
  async function* folders() {
    for (const folder of programFolders()) {
      if (basename(folder) === 'shims') {
        yield* await managed(PLACES.filter((place) => join(home, place).startsWith(`${dirname(folder)}/`)));
      } else if (!(program === 'rustc' && existsSync(join(folder, 'rustup')))) yield folder;
    }
    yield* await managed(PLACES);
  }
  const isProgram = new RegExp(`^${program}(\\.?\\d+(\\.\\d+)?)?$`);
  const seen = new Set<string>();
  for await (const folder of folders()) {
    for (const name of (await namesIn(folder).catch(() => [])).filter((each) => isProgram.test(each)).sort()) {
      const path = await realpath(join(folder, name)).catch(() => undefined);
      if (!path || seen.has(path)) continue;
      seen.add(path);
      const version = await versionOf(path, versionArgs);
      if (version) yield { path, version };
    }
  }
}

async function versionOf(path: string, args: string[]): Promise<SemVer | null> {
  if (path === process.execPath) return semver.parse(process.version);
  const key = `${path} ${(await stat(path)).ctimeMs}`;
  const ask = async () => {
    const { failed, all } = await execa(path, args, { all: true, reject: false, cwd: '/', timeout: 60_000 });
    if (failed) versions.delete(key);
    return failed ? null : semver.coerce(all);
  };
  const version = versions.get(key) ?? ask();
  versions.set(key, version);
  return version;
}

/** The folders that a pattern with `*` stands for, newest version first. */
async function expand(pattern: string): Promise<string[]> {
  const star = pattern.indexOf('/*');
  if (star < 0) return [pattern];
  const names = await namesIn(pattern.slice(0, star)).catch(() => []);
  names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  return (
    await Promise.all(names.map((name) => expand(join(pattern.slice(0, star), name) + pattern.slice(star + 2))))
  ).flat();
}

/** Gives a release a folder of links to its toolchain's programs, which comes first on the `PATH` of all its commands. */
export async function linkToolchain(folders: Folders, release: string, { programs }: Toolchain, { path }: Found) {
  if (path === process.execPath) return;
  const links = join(folders.root, 'toolchains', sha256(JSON.stringify([path, programs])).slice(0, 16));
  await Promise.all([mkdir(links, { recursive: true }), mkdir(release, { recursive: true })]);
  for (const [index, name] of programs.entries()) {
    const target = index === 0 ? path : join(dirname(path), name);
    if (!existsSync(target)) continue;
    await symlink(target, join(links, name)).catch((error) => {
      if (error.code !== 'EEXIST') throw error;
    });
  }
  await unlinkToolchain(release);
  await symlink(links, join(release, TOOLCHAIN_LINK));
}

export const unlinkToolchain = (release: string) => rm(join(release, TOOLCHAIN_LINK), { force: true, recursive: true });

/** Those of these Debian packages that the machine lacks. On other systems that cannot be told, so all of them. */
export async function missingPackages(names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const format = ['db:Status-Status', 'Package', 'Provides'].map((field) => `\${${field}}`);
  const { stdout = '' } = await execa('dpkg-query', ['-W', '-f', `${format.join(' ')}\n`], { reject: false });
  const present = new Set(
    stdout.split('\n').flatMap((line) => (line.startsWith('installed ') ? line.split(/[ ,]+/) : [])),
  );
  return names.filter((name) => !present.has(name));
}
