import type { Site } from '../contract/site.js';
import type { Warning } from '../contract/warnings.js';
import { type SourceFiles, within } from '../plan/source-files.js';
import type { OpenSite } from './lookup.js';
import { openSite } from './open.js';
import { checkPage } from './page/check.js';
import { mendSite, siteFetcher } from './page/mend.js';
import { pageWarnings } from './page/verdict.js';
import { gatherRules } from './rules/gather.js';
import { Tree } from './tree.js';
import { exposedVariables } from './variables.js';
import { reviewWithheld } from './withheld/review.js';

export interface Candidate {
  source: SourceFiles;
  /** The app's folder in the source. */
  appFolder: string;
  /** What the build made, or the source itself. */
  output: SourceFiles;
  /** The site's folder in the output. */
  root: string;
  settings: { spa?: boolean; publicFiles?: string[] };
  /** Where the site is mounted. Default: `/`. */
  path?: string;
  /** The prefixes that the app's other services answer. */
  otherPaths?: string[];
  /** Files and folders of the source that belong to the app's other services. */
  omit?: string[];
}

export interface Reviewing {
  env: Record<string, string>;
  log(text: string): void;
  warn(warning: Warning): void;
  /** Whether visitors have a version now, which a broken page must not replace. */
  hasLiveVersion?: boolean;
}

const ENTRIES = ['index', 'main', 'src/main', 'src/index'].flatMap((name) =>
  ['tsx', 'jsx', 'ts', 'js'].map((extension) => `${name}.${extension}`),
);

/** Decides how a folder of files is served. Throws where serving it would be unsafe, or would replace a site that works. */
export async function reviewSite(candidate: Candidate, reviewing: Reviewing): Promise<Site> {
  const { source, appFolder, output, root, settings } = candidate;
  const { env, log, warn, hasLiveVersion } = reviewing;
  const [mount = '', ...others] = [candidate.path ?? '/', ...(candidate.otherPaths ?? [])].map((path) =>
    path.replace(/\/$/, ''),
  );
  const isUnder = (prefix: string, path: string) => `${path}/`.startsWith(`${prefix}/`);
  const isElsewhere = (path: string) =>
    others.some((other) => isUnder(other, path) && (other.length > mount.length || !isUnder(mount, path)));

  const { rules, used, warnings } = await gatherRules(candidate, mount);
  if (used.length > 0) log(`Applying the rules in ${used.join(', ')}.\n`);
  for (const warning of warnings) {
    log(`${warning.message}\n`);
    warn(warning);
  }

  const { spa, publicFiles } = settings;
  const isBuilt = output.digest !== source.digest;
  const omit = isBuilt || !candidate.omit?.length ? undefined : candidate.omit;
  let site: Site = { files: output.digest, root, omit, spa, publicFiles, mount: mount || undefined, ...rules };
  const open = () => openSite(site, output.manifest, output.localPath);
  const look = (opened: OpenSite) => checkPage(siteFetcher(site, opened, isElsewhere), `${mount}/`);
  let opened = await open();
  let check = await look(opened);
  const mended = await mendSite(site, opened, check);
  if (mended) {
    log(`${mended.notes.join(' ')}\n`);
    site = mended.site;
    opened = await open();
    check = await look(opened);
  }

  const app = new Tree(source.manifest, { root: appFolder, omit: candidate.omit }, source.localPath);
  (await reviewWithheld(opened, { app, isElsewhere })).forEach(warn);
  if (isBuilt) (await exposedVariables(opened.files.tree, env)).forEach(warn);

  const isMisplaced = check.assets.some(({ path, fault }) => fault && !isUnder(mount, path));
  pageWarnings(check, {
    hasLiveVersion,
    entry: ENTRIES.find((name) => source.has(within(appFolder, name))),
    advice: isMisplaced ? `The site is mounted at ${mount}/, so build it with that as its base path.` : undefined,
  }).forEach(warn);
  return site;
}
