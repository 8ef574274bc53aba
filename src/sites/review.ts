import type { Site } from '../contract/site.js';
import type { Warning } from '../contract/warnings.js';
import { type SourceFiles, within } from '../plan/source-files.js';
import { MAX_RULE_FILE_BYTES } from './rules/lines.js';
import { RULE_FILES, ruleNotes } from './rules/notes.js';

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
}

export interface Reviewing {
  env: Record<string, string>;
  log(text: string): void;
  warn(warning: Warning): void;
  /** Whether visitors have a version now, which a broken page must not replace. */
  hasLiveVersion?: boolean;
}

/** Decides how a folder of files is served. Throws where serving it would be unsafe. */
export async function reviewSite({ output, root, settings }: Candidate, { log }: Reviewing): Promise<Site> {
  for (const name of RULE_FILES) {
    const path = within(root, name);
    if (!output.has(path)) continue;
    for (const note of ruleNotes(name, await output.bytes(path, MAX_RULE_FILE_BYTES + 1))) log(`${note}\n`);
  }
  return { files: output.digest, root, spa: settings.spa };
}
