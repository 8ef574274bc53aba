import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../files/shell-word.js';
import { type Host, optionalText, text, variables } from './host.js';

const words = z
  .array(text)
  .max(100)
  .transform((argv) =>
    /^(ba)?sh -c$/.test(argv.slice(0, -1).join(' ')) ? (argv[2] ?? '') : argv.map(shellWord).join(' '),
  );
/** Where every Replit project lies. Commands start in the project's top folder. */
const HOME = '/home/runner/workspace';
const line = z
  .union([text, words])
  .transform((command) =>
    command.includes(HOME) ? `export REPL_HOME="$PWD" && ${command.replaceAll(HOME, '"$REPL_HOME"')}` : command,
  );

/** Replit takes a command as a line, as a list of words, or as a table with variables. */
export const replitCommand = z
  .union([
    line.transform((args) => ({ args, env: {} as Record<string, string> })),
    z.object({ args: line, env: variables }),
  ])
  .optional();

const schema = z.object({
  modules: z.array(text).default([]),
  nix: z.object({ packages: z.array(text).default([]) }).optional(),
  userenv: z.object({ shared: variables, production: variables }).optional(),
  deployment: z
    .object({ deploymentTarget: optionalText, publicDir: optionalText, build: replitCommand, run: replitCommand })
    .optional(),
});

export const replit: Host = {
  file: '.replit',
  async read(files, path) {
    const { modules = [], nix, userenv, deployment } = (await files.parsed(path, schema, parse)) ?? {};
    const { deploymentTarget: target, publicDir, build, run } = deployment ?? {};
    const env = { ...userenv?.shared, ...userenv?.production };
    const { PORT, ...startEnv }: Record<string, string> = { ...env, ...run?.env };
    const packages = nix?.packages.slice(0, 10).join(', ');
    return {
      build: build?.args || undefined,
      ...(target === 'static' ? { output: publicDir } : { start: run?.args || undefined }),
      node: modules.map((name) => /^nodejs-(\d+)/.exec(name)?.[1]).find(Boolean),
      buildEnv: { ...env, ...build?.env },
      startEnv,
      ignored: [
        ...(packages
          ? [`the Nix packages ${packages} (list the Debian ones that it needs as "packages" in shiponce.json)`]
          : []),
        ...(target === 'scheduled' ? ['its schedule (set "schedule" in shiponce.json)'] : []),
      ],
    };
  },
};
