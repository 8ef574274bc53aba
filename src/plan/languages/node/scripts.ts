import { posix } from 'node:path';
import type { Command } from '../../../contract/release.js';
import { invalid } from '../../source-files.js';
import { inForeground } from './foreground.js';
import { type Package, scriptOf } from './package-json.js';
import type { PackageManager } from './package-manager.js';

const MAX_SCRIPT_LENGTH = 32_000;

/** Where pnpm or yarn is put, beside the workspace's `node_modules`. */
export const TOOLS = '.shiponce';

/**
 * Makes commands that run as a package manager would run them, with its PATH and variables. Doing without the manager
 * itself saves its start-up on every build and every wake, and lets signals through.
 */
export class Scripts {
  constructor(
    private readonly root: string,
    private readonly manager: PackageManager,
  ) {}

  command(pkg: Package, script: string, label = script, env: Record<string, string> = {}): Command {
    if (script.length > MAX_SCRIPT_LENGTH) {
      throw invalid(`The command \`${label.slice(0, 40)}…\``, 'it is too long. Move it into a file');
    }
    const depth = posix.relative(`/${this.root}`, `/${pkg.folder}`).split('/').filter(Boolean).length;
    const folders = Array.from({ length: depth + 1 }, (_, up) => `$PWD${'/..'.repeat(up)}`);
    const path = [...folders, `${folders.at(-1)}/${TOOLS}`].map((folder) => `${folder}/node_modules/.bin`).join(':');
    const { name, version = '?' } = this.manager;
    return {
      argv: ['sh', '-c', `export PATH="${path}:$PATH" INIT_CWD="$PWD"; ${this.programs()}\n${script}`],
      label: pkg.folder ? `${label} (in ${pkg.folder})` : label,
      cwd: pkg.folder,
      env: {
        ...packageVariables(pkg),
        ...this.manager.env,
        npm_config_user_agent: `${name}/${version} node/?`,
        ...env,
      },
    };
  }

  /** Exports the variables that tell a script where its manager, its Node and its package.json are. */
  private programs(): string {
    const manager = `$(realpath "$(command -v ${this.manager.name})" 2>/dev/null)`;
    return `export npm_execpath="${manager}" npm_node_execpath="$(command -v node)" npm_package_json="$PWD/package.json"`;
  }

  /** Those of the named scripts that the package has. */
  named(pkg: Package, names: string[], env: Record<string, string> = {}): Command[] {
    return names.flatMap((name) => {
      const script = scriptOf(pkg, name);
      return script
        ? [this.command(pkg, script, script, { npm_lifecycle_event: name, npm_lifecycle_script: script, ...env })]
        : [];
    });
  }

  /** Runs the words that are put after it. */
  launcher(pkg: Package, env: Record<string, string> = {}): Command {
    const { argv, cwd, env: variables } = this.command(pkg, 'exec "$@"', '', { NODE_ENV: 'production', ...env });
    return { argv: [...argv, 'sh'], cwd, env: variables };
  }

  start(pkg: Package, script: string, env: Record<string, string> = {}, label = script): Command {
    const defaults = { NODE_ENV: 'production', npm_lifecycle_event: 'start', ...env };
    return this.command(pkg, inForeground(script, pkg), label, defaults);
  }
}

/** The script of a command that `Scripts` made, without the line that sets it up. None for any other command. */
export function scriptIn({ argv: [, , script = ''] }: Command): string[] {
  return script.startsWith('export PATH=') ? [script.slice(script.indexOf('\n') + 1)] : [];
}

function packageVariables({ json }: Package): Record<string, string> {
  const config = Object.entries(json.config ?? {}).map(([key, value]) => [`config_${key}`, value] as const);
  return Object.fromEntries(
    [['name', json.name] as const, ['version', json.version] as const, ...config]
      .filter(([key, value]) => /^\w+$/.test(key) && ['string', 'number', 'boolean'].includes(typeof value))
      .map(([key, value]) => [`npm_package_${key}`, String(value).replaceAll('\0', '')]),
  );
}
