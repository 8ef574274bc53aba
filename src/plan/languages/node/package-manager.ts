import semver from 'semver';
import { invalid, type SourceFiles, within } from '../../source-files.js';
import type { Package } from './package-json.js';
import type { Additions } from './prepare-install.js';

type Name = 'npm' | 'pnpm' | 'yarn' | 'bun';

export interface PackageManager {
  name: Name;
  /** As exact as the source says it, such as `10` or `10.18.0`. */
  version?: string;
  /** Why this one, for the log. */
  reason: string;
  /** What to fetch from the registry: the first that runs on the build's Node. Empty for npm, which comes with Node. */
  packages: string[];
  /**
   * Includes build tools whatever `NODE_ENV` is, keeps locked versions, and puts up with a stale lockfile. Dependencies'
   * install scripts run, unless the app lists those that may.
   */
  install: string;
  env: Record<string, string>;
  /** Settings that the install reads only from package.json. */
  added?: Additions;
}

/** In the order that decides between several. A package-lock.json beside pnpm's or yarn's is the usual accident. */
export const LOCKFILES = new Map<string, Name>([
  ['pnpm-lock.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['npm-shrinkwrap.json', 'npm'],
  ['package-lock.json', 'npm'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['.yarnrc.yml', 'yarn'],
]);

interface Clues {
  root: Package;
  version?: string;
  has(name: string): boolean;
  read(name: string): Promise<string>;
}

const MANAGERS: Record<Name, (clues: Clues) => Promise<Omit<PackageManager, 'name' | 'reason'>>> = {
  async npm({ root, has, read }) {
    const settings = await read('.npmrc');
    const hasList = root.json.allowScripts !== undefined || /^[ \t]*allow-scripts\b/m.test(settings);
    // npm 12 refuses these by default. Older versions pass over flags that they do not know.
    const allowed = [
      ...(hasList ? [] : ['--dangerously-allow-all-scripts']),
      ...['allow-git', 'allow-remote'].filter((name) => !settings.includes(name)).map((name) => `--${name}=all`),
    ];
    // --force accepts conflicts among peers. Unlike --legacy-peer-deps, it still installs the peers.
    const flags = ['--include=dev --force --engine-strict=false --no-audit --no-fund --loglevel=error', ...allowed];
    // A framework that pins a package which the app also lists breaks on two copies of it.
    if (!has('package-lock.json') && !has('npm-shrinkwrap.json')) flags.push('--prefer-dedupe');
    return { packages: [], install: `npm install ${flags.join(' ')}`, env: {} };
  },

  async bun({ root, version = '1' }) {
    const untrusted = 'bun pm untrusted | grep -q node_modules';
    const scripts = root.json.trustedDependencies ? '' : ` && if ${untrusted}; then bun pm trust --all; fi`;
    return { version, packages: [`bun@${version}`], install: `bun install --backend=copyfile${scripts}`, env: {} };
  },

  async pnpm({ root, version, has, read }) {
    const format = /^lockfileVersion: ['"]?(\d+)/m.exec(await read('pnpm-lock.yaml'))?.[1];
    const fitting = format === '5' ? '7' : format === '6' ? '8' : '10';
    const settings = JSON.stringify(root.json.pnpm ?? {}) + (await read('pnpm-workspace.yaml'));
    const hasList = /(only|never)BuiltDependencies|dangerouslyAllowAllBuilds|allowBuilds[\s\S]{0,2000}: true/.test(
      settings,
    );
    const lacksFlag = version !== undefined && semver.satisfies(version, '>=10.0.0 <10.9.0');
    const flags = [
      // By default pnpm links to its store, through which one release could change another's files.
      '--no-frozen-lockfile --package-import-method=clone-or-copy',
      ...(has('pnpm-workspace.yaml') ? [] : ['--ignore-workspace']),
      ...(hasList ? ['--config.strict-dep-builds=false'] : ['--config.dangerously-allow-all-builds=true']),
    ];
    return {
      version: version ?? fitting,
      packages: [...new Set([version ?? fitting, fitting])].map((each) => `pnpm@${each}`),
      install: `pnpm install ${flags.join(' ')}`,
      env: { npm_config_manage_package_manager_versions: 'false', pnpm_config_verify_deps_before_run: 'false' },
      added: lacksFlag && !hasList ? { pnpm: { neverBuiltDependencies: [] } } : undefined,
    };
  },

  async yarn({ version, has, read }) {
    const lock = await read('yarn.lock');
    const format = /^__metadata:\s+version: (\d+)/m.exec(lock)?.[1];
    const berry = version ? !/^[01]\b/.test(version) : format || (has('.yarnrc.yml') && !lock.includes('lockfile v1'));
    if (!berry) {
      const env: Record<string, string> = { YARN_IGNORE_ENGINES: 'true', SKIP_YARN_COREPACK_CHECK: '1' };
      const install = 'yarn install --production=false --non-interactive';
      return { version: version ?? '1', packages: [`yarn@${version ?? 1}`], install, env };
    }
    const fitting = Number(format) < 8 ? '3' : '4';
    return {
      version: version ?? fitting,
      packages: [...new Set([version ?? fitting, fitting])].map((each) => `@yarnpkg/cli-dist@${each}`),
      install: 'touch yarn.lock && yarn install --no-immutable',
      // With Plug'n'Play, packages could be found only by programs that yarn itself starts.
      env: {
        YARN_NODE_LINKER: 'node-modules',
        YARN_NM_MODE: 'classic',
        YARN_ENABLE_TELEMETRY: '0',
        YARN_IGNORE_PATH: '1',
        ...(!/^enableScripts:/m.test(await read('.yarnrc.yml')) && { YARN_ENABLE_SCRIPTS: 'true' }),
      },
    };
  },
};

export const choosePackageManager = (files: SourceFiles, root: Package) =>
  managerOf(files, root, asked(root) ?? implied(files, root));

/** The managers that these commands run, apart from npm. An app may call one that it does not install with. */
export function managersCalledBy(files: SourceFiles, root: Package, commands: string[]): Promise<PackageManager[]> {
  const calls = (name: Name) =>
    new RegExp(`(^|[;&|("'\\n]|=\\S{0,200} ) {0,9}(${name}|${name.replace('pnpm', 'pnp')}x)(\\s|$)`);
  const names = (['pnpm', 'yarn', 'bun'] as const).filter((name) => commands.some((each) => calls(name).test(each)));
  return Promise.all(names.map((name) => managerOf(files, root, { name, reason: 'a command calls it' })));
}

type Choice = Pick<PackageManager, 'name' | 'reason' | 'version'>;

async function managerOf(files: SourceFiles, root: Package, { name, reason, version }: Choice) {
  const has = (file: string) => files.has(within(root.folder, file));
  const read = (file: string) => files.text(within(root.folder, file));
  return { name, reason, ...(await MANAGERS[name]({ root, version, has, read })) };
}

function asked({ folder, json: { packageManager } }: Package): Choice | undefined {
  if (!packageManager) return undefined;
  const [, name, version] =
    /^(npm|pnpm|yarn|bun)(?:@[v^~]?(\d[\w.-]*)(?:\+[\w.]+)?)?$/.exec(packageManager.trim()) ?? [];
  if (!name) {
    throw invalid(
      within(folder, 'package.json'),
      'packageManager must be npm, pnpm, yarn or bun with a version, as in "pnpm@10.0.0"',
    );
  }
  return { name: name as Choice['name'], version, reason: 'package.json names it in packageManager' };
}

function implied(files: SourceFiles, { folder }: Package): Choice {
  const [first, ...others] = [...LOCKFILES].filter(([file]) => files.has(within(folder, file)));
  if (!first) return { name: 'npm', reason: 'there is no lockfile' };
  const [file, name] = first;
  const rival = others.find(([, other]) => other !== name)?.[0];
  const ignored = rival ? ` (${rival} is ignored: set packageManager in package.json to choose)` : '';
  return { name, reason: `there is a ${file}${ignored}` };
}
