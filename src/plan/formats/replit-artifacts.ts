import { posix } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../files/shell-word.js';
import type { Layout, Search } from '../layouts/layout.js';
import { notRun, partsBelow } from '../layouts/parts.js';
import { type ServiceSettings, settingsSchema } from '../settings.js';
import { folderOf, invalid, nameOf, relativeTo, within } from '../source-files.js';
import { optionalText, text, variables } from './host.js';
import { replitCommand } from './replit.js';

const FILE = '.replit-artifact/artifact.toml';

const service = z.object({
  paths: z.array(text).default(['/']),
  env: variables,
  production: z
    .object({
      build: replitCommand,
      run: replitCommand,
      publicDir: optionalText,
      rewrites: z.array(z.object({ from: text, to: text })).default([]),
    })
    .optional(),
});
const schema = z.object({ kind: optionalText, services: z.array(service).default([]) });

/** The services of a Replit workspace, in which each folder of `artifacts/` says how it is deployed. */
export async function asReplitArtifacts(
  { files, runtime, envNames }: Search,
  base: string,
): Promise<Layout | undefined> {
  const roots = files.children(within(base, 'artifacts')).filter((root) => files.has(within(root, FILE)));
  const layout: Layout = { services: {}, notes: [`Each service is as its ${FILE} says.`], warnings: [] };
  const leaveOut = (message: string) => layout.warnings.push({ code: 'part_not_run', message });
  for (const root of roots.sort()) {
    const path = within(root, FILE);
    const { kind, services = [] } = (await files.parsed(path, schema, parse)) ?? {};
    const deployed = services.filter(({ production }) => production?.run || production?.publicDir);
    for (const [index, each] of deployed.entries()) {
      const name = nameOf(root)
        .toLowerCase()
        .replace(/[^a-z\d]+/g, '-')
        .replace(/^[^a-z]+/, '')
        .slice(0, 26)
        .replace(/-$/, '');
      const settings = settingsOf(each, base, root, envNames);
      // Its commands make bundles for Expo Go. Its web export works only at the top of an address.
      if (kind === 'mobile' && settings.path !== '/')
        leaveOut(`${root}/ holds an app for phones, which is not published.`);
      else layout.services[`${name || 'app'}${index || ''}`] = kind === 'mobile' ? { root } : settings;
      if (each.production?.rewrites.some(({ from, to }) => from !== '/*' || to !== '/index.html')) {
        const message = `The rewrites in ${path} are not applied. Put them in a file named _redirects in ${root}/public/.`;
        layout.warnings.push({ code: 'rules_not_applied', message });
      }
    }
  }
  if (Object.keys(layout.services).length === 0) return undefined;
  const { data, error } = settingsSchema.safeParse({ services: layout.services });
  if (error) throw invalid(`An ${FILE}`, z.prettifyError(error));
  const named = new Set(JSON.stringify(layout.services).split(/[^\w.-]+/));
  const others = (await partsBelow(files, base, runtime)).filter(
    ({ root }) => folderOf(root) !== within(base, 'artifacts') && !named.has(nameOf(root)),
  );
  return {
    ...layout,
    services: data.services ?? {},
    warnings: [...layout.warnings, ...others.map((part) => notRun(files, part))],
  };
}

/** Replit runs the commands in the workspace's top folder, and the project's own variables win over theirs. */
function settingsOf(
  { paths, env, production }: z.infer<typeof service>,
  base: string,
  root: string,
  envNames: string[],
): ServiceSettings {
  const { build, run, publicDir, rewrites = [] } = production ?? {};
  const atTop = (command: NonNullable<typeof run>, omitted: string[]) => {
    const set = Object.entries({ ...env, ...command.env }).filter(([name]) => !omitted.includes(name));
    const exported =
      set.length > 0 ? `export ${set.map(([name, value]) => `${name}=${shellWord(value)}`).join(' ')} && ` : '';
    return `cd ${posix.relative(`/${root}`, `/${base}`)} && ${exported}${command.args}`;
  };
  const [path = '/', ...morePaths] = paths;
  return {
    root,
    path,
    ...(morePaths.length > 0 && { morePaths }),
    ...(build && { build: atTop(build, envNames) }),
    ...(publicDir || !run
      ? {
          output: posix.relative(`/${relativeTo(base, root)}`, `/${publicDir}`) || '.',
          spa: rewrites.length > 0 || undefined,
        }
      : { start: atTop(run, [...envNames, 'PORT']) }),
  };
}
