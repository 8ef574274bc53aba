import type { Warning } from '../../contract/warnings.js';
import { ShiponceError } from '../../errors/error.js';
import { listed } from '../reading.js';
import type { PageCheck } from './check.js';

interface Circumstances {
  hasLiveVersion?: boolean;
  /** A file of the source that looks like the app's entry. */
  entry?: string;
  /** The next step, where more is known than that a file is missing. */
  advice?: string;
}

/** The warnings that a page's check gives. Throws if the page is certainly broken and would replace a live one. */
export function pageWarnings(check: PageCheck, { hasLiveVersion, entry, advice }: Circumstances): Warning[] {
  const failed = check.assets.filter(({ fault }) => fault);
  const warnings: Warning[] = [];
  if (check.lacksEntry && (entry || !check.hasScripts)) {
    const tag = `<script type="module" src="/${entry ?? 'main.js'}"></script>`;
    const message = `The home page will be blank, as it has no script tag that starts the app. Add ${tag} to its index.html.`;
    warnings.push({ code: 'no_entry_script', message });
  }
  if (!check.fault && failed.length === 0) return warnings;

  const isUnbuilt = failed.some(({ path }) => /\.(tsx?|jsx|vue|svelte)$/.test(path));
  const message = check.fault
    ? `The home page ${check.fault}. ${advice ?? 'Check that there is an index.html, and the rules that match it.'}`
    : `The home page ${check.isBroken ? 'will be blank' : 'may not work'}, as it loads ` +
      `${listed(
        failed.map(({ path, fault }) => `${path} (which ${fault})`),
        10,
      )}. ` +
      (advice ??
        (isUnbuilt
          ? 'Browsers cannot run that source: add a package.json with a "build" script, or publish the built files.'
          : 'Add what is missing, or correct the address in the page.'));
  if (check.isBroken && hasLiveVersion) throw new ShiponceError('page_broken', `${message} The live version was kept.`);
  return [...warnings, { code: check.isBroken ? 'page_broken' : 'page_incomplete', message }];
}
