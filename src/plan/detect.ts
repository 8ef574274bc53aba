import type { Command, ServerRelease } from '../contract/release.js';
import { kindOf } from './languages/node/app-kind.js';
import { locateApp } from './locate-app.js';
import { planNode } from './languages/node/node-recipe.js';
import { emptyPackage, readPackage } from './languages/node/package-json.js';
import { findPlainSite } from './languages/plain-files.js';
import { parseProcfile } from './formats/procfile.js';
import type { BuildPlan } from './recipe.js';
import { readsPort } from './languages/node/server-signs.js';
import { SETTINGS_FILE, type Settings } from './settings.js';
import { inForeground } from './languages/node/foreground.js';
import { invalid, type SourceFiles, within } from './source-files.js';

export type Detected = {
  folder: string;
  settings: Settings;
  /** What was chosen and why, for the log. */
  notes: string[];
  /** `engines.node` in package.json. */
  wantedNode?: string;
  launcher?: Command;
} & ({ site: string } | ({ plan: BuildPlan } & Pick<ServerRelease, 'start' | 'releaseCommand' | 'readsPort'>));

/** Decides what a source is, from its manifest and a few of its files. It runs none of the source's code. */
export async function detect(files: SourceFiles): Promise<Detected> {
  const notes: string[] = [];
  const { folder, settings: written } = await locateApp(files, notes);
  const dockerfile = dockerfileOf(files, folder, written);
  if (dockerfile) {
    notes.push(`Building an image, since there is a ${dockerfile}.`);
    const plan = { type: 'dockerfile', context: folder, dockerfile } as const;
    return {
      folder,
      settings: written,
      notes,
      plan,
      start: inImage(written.start),
      releaseCommand: inImage(written.release),
    };
  }

  const procfileText = written.output === undefined && (await files.settingsText(within(folder, 'Procfile')));
  const procfile = parseProcfile(procfileText || '');
  const settings = { start: procfile.get('web'), release: procfile.get('release'), ...written };
  const others = [...procfile.keys()].filter((type) => type !== 'web' && type !== 'release');
  if (others.length > 0) notes.push(`Only the Procfile's web and release commands run, not ${others.join(', ')}.`);

  const pkg = (await readPackage(files, folder)) ?? emptyPackage(folder);
  const kind = await kindOf(files, pkg, settings);
  if (!kind) {
    const site = files.real(findPlainSite(files, folder));
    notes.push(
      `Serving ${site || 'the files'} as a static site, since there is an index.html and nothing to build or start.`,
    );
    return { folder, settings, notes, site };
  }

  if ('start' in kind) {
    const reason = settings.start ? `${written.start ? SETTINGS_FILE : 'the Procfile'} says so` : kind.reason;
    notes.push(`Running a server with \`${kind.start}\`, since ${reason}.`);
  } else notes.push(`Serving a static site, since ${kind.reason}.`);
  const { plan, scripts } = await planNode(files, pkg, kind, settings, notes);
  const common = { folder, settings, notes, wantedNode: pkg.json.engines?.node };

  if ('start' in kind) {
    return {
      ...common,
      plan,
      start: scripts.start(pkg, kind.start, kind.framework?.startEnv),
      launcher: scripts.launcher(pkg, kind.framework?.startEnv),
      releaseCommand: settings.release
        ? scripts.command(pkg, settings.release, undefined, { NODE_ENV: 'production' })
        : undefined,
      readsPort: kind.framework?.start ? true : await readsPort(files, folder),
    };
  }
  if (plan.dependencies || plan.build.length > 0) return { ...common, plan };
  const site = plan.outputs?.find((output) => files.hasFolder(output));
  if (site === undefined) {
    throw invalid(
      settings.output === undefined ? within(folder, 'package.json') : SETTINGS_FILE,
      `the site is in ${kind.outputs[0]}/, which was not uploaded and which no build makes. Is it git-ignored? Add a build script, or publish that folder itself`,
    );
  }
  return { folder, settings, notes, site: files.real(site) };
}

function dockerfileOf(files: SourceFiles, folder: string, { dockerfile, output }: Settings): string | undefined {
  if (dockerfile === false || (dockerfile === undefined && output !== undefined)) return undefined;
  const names = dockerfile === undefined ? ['Dockerfile', 'dockerfile', 'Containerfile'] : [dockerfile];
  const found = names.map((name) => within(folder, name)).find((path) => files.has(path));
  if (!found && dockerfile !== undefined)
    throw invalid(SETTINGS_FILE, `"dockerfile" is ${dockerfile}, and no such file was uploaded`);
  return found;
}

function inImage(script: string | undefined): Command | undefined {
  return script ? { argv: ['sh', '-c', inForeground(script, emptyPackage(''))], label: script, cwd: '' } : undefined;
}
