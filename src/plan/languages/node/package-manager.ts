import { invalid, type SourceFiles, within } from '../../source-files.js';
import type { Package } from './package-json.js';

export interface PackageManager {
  name: 'npm' | 'pnpm' | 'yarn' | 'bun';
  /** Why this one, for the log. */
  reason: string;
  /** What to fetch from the registry: the first that runs on the build's Node. Empty for npm, which comes with Node. */
  packages: string[];
  /** Includes build tools whatever `NODE_ENV` is, keeps locked versions, and puts up with a stale lockfile. */
  install: string;
  env: Record<string, string>;
}

/** In the order that decides between several. A package-lock.json beside pnpm's or yarn's is the usual accident. */
export const LOCKFILES = new Map<string, PackageManager['name']>([
  ['pnpm-lock.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['npm-shrinkwrap.json', 'npm'],
  ['package-lock.json', 'npm'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['.yarnrc.yml', 'yarn'],
]);

export async function choosePackageManager(files: SourceFiles, root: Package): Promise<PackageManager> {
  const { name, version, reason } = asked(root) ?? implied(files, root);
  const path = (file: string) => within(root.folder, file);

  if (name === 'npm')
    return {
      name,
      reason,
      packages: [],
      install: 'npm install --include=dev --engine-strict=false --no-audit --no-fund',
      env: {},
    };
  if (name === 'bun')
    return { name, reason, packages: [`bun@${version ?? 1}`], install: 'bun install --backend=copyfile', env: {} };
  if (name === 'pnpm') {
    const format = /^lockfileVersion: ['"]?(\d+)/m.exec(await files.text(path('pnpm-lock.yaml')))?.[1];
    const fitting = `pnpm@${format === '5' ? 7 : format === '6' ? 8 : 10}`;
    const alone = files.has(path('pnpm-workspace.yaml')) ? '' : ' --ignore-workspace';
    return {
      name,
      reason,
      packages: version ? [`pnpm@${version}`, fitting] : [fitting],
      // By default pnpm links to its store, through which one release could change another's files.
      install: `pnpm install --no-frozen-lockfile --package-import-method=clone-or-copy${alone}`,
      env: { npm_config_manage_package_manager_versions: 'false', pnpm_config_verify_deps_before_run: 'false' },
    };
  }

  const lock = await files.text(path('yarn.lock'));
  const format = /^__metadata:\s+version: (\d+)/m.exec(lock)?.[1];
  const berry = version
    ? !/^[01]\b/.test(version)
    : format || (files.has(path('.yarnrc.yml')) && !lock.includes('lockfile v1'));
  if (!berry) {
    return {
      name,
      reason,
      packages: [`yarn@${version ?? 1}`],
      install: 'yarn install --production=false --non-interactive',
      env: { YARN_IGNORE_ENGINES: 'true', SKIP_YARN_COREPACK_CHECK: '1' },
    };
  }
  const fitting = `@yarnpkg/cli-dist@${Number(format) < 8 ? 3 : 4}`;
  return {
    name,
    reason,
    packages: version ? [`@yarnpkg/cli-dist@${version}`, fitting] : [fitting],
    install: 'touch yarn.lock && yarn install --no-immutable',
    // With Plug'n'Play, packages could be found only by programs that yarn itself starts.
    env: {
      YARN_NODE_LINKER: 'node-modules',
      YARN_NM_MODE: 'classic',
      YARN_ENABLE_TELEMETRY: '0',
      YARN_IGNORE_PATH: '1',
    },
  };
}

type Choice = Pick<PackageManager, 'name' | 'reason'> & { version?: string };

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
