import { setMaxListeners } from 'node:events';
import type { Claim } from '../claim/claim.js';
import { appUrl } from '../config/public-url.js';
import { matchTarget } from '../gateway/serving/mounts.js';
import { ServiceLog } from '../logs/service-log.js';
import type { Release } from '../releases/release.js';
import { targetsOf } from '../routing/load.js';
import type { Target } from '../routing/route.js';
import { checkPage, type PageCheck } from '../sites/page/check.js';
import { pageWarnings } from '../sites/page/verdict.js';
import type { Deployed } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';
import { releaseFetcher } from './release-fetcher.js';

/** The live version is looked at only when the new one is at fault, so a sound publish never waits for this. */
const LIVE_CHECK_MS = 2000;

/**
 * Looks at a new release's pages as a visitor would, through all of its services. It warns of what is doubtful, and
 * throws if a page is certainly broken and the live one is not. `started` has the new instances' addresses by service.
 */
export async function checkPages(
  hosting: Hosting,
  claim: Claim<string>,
  { services, id }: Release,
  live: Deployed | undefined,
  started = new Map<string, string[]>(),
): Promise<void> {
  const { config, database, sources } = hosting;
  const web = services.filter(({ type }) => type === 'web');
  // Sites alone were checked when they were built, and a rollback must always be possible.
  if (!claim.builds || web.every(({ site }) => site)) return;

  const origin = new URL(appUrl(config, claim.slug ?? ''));
  function fetcherOf(targets: Target[], ms: number) {
    const signal = AbortSignal.timeout(Math.ceil(ms));
    setMaxListeners(0, signal);
    return {
      signal,
      fetchPath: releaseFetcher(targets, { reader: sources, accountId: claim.accountId, origin, signal }),
    };
  }

  const running = await database.db
    .selectFrom('instances')
    .selectAll()
    .where('deployment_id', '=', claim.replaces)
    .execute();
  const targets = targetsOf({ id, services }, running).map((target) => ({
    ...target,
    ...(started.has(target.service) && { addresses: started.get(target.service) }),
  })) as Target[];
  const isServers = (path: string) => {
    const match = matchTarget(targets, path);
    return typeof match === 'object' && match.target.type === 'server';
  };

  const { signal, fetchPath } = fetcherOf(targets, config.pageCheckSeconds * 1000);
  const pages = await Promise.all(
    web.map(async (service) => {
      const path = (service.path ?? '/').replace(/\/?$/, service.site ? '/' : '') || '/';
      return { service, path, check: await checkPage(fetchPath, path) };
    }),
  );
  if (signal.aborted) claim.log('The page answered too slowly to be checked in full before going live.\n');

  for (const { service, path, check } of pages) {
    // What a site loads from sites has been reported already.
    if (service.site && !check.assets.some((asset) => asset.fault && isServers(asset.path))) continue;
    if (!check.fault && !check.lacksEntry && check.assets.every(({ fault }) => !fault)) continue;
    const before =
      live && (await checkPage(fetcherOf(targetsOf(live.release, running), LIVE_CHECK_MS).fetchPath, path));
    // An API has no page, so a missing one is worth a word only where there was one, or the source has one.
    if (
      check.fault &&
      !check.isBroken &&
      !hadPage(before) &&
      !(path === '/' && (await hasIndex(hosting, claim, service.root)))
    )
      continue;

    const output = new ServiceLog(claim, services.length > 1 ? [service.name] : []);
    const advice = check.fault
      ? 'Check that the server has a route for it, and serves the folder that the build writes.'
      : 'Make the server serve the folder that holds those files, or correct their addresses in the page.';
    const hasLiveVersion = before !== undefined && !before.isBroken;
    await output.during(async () => pageWarnings(check, { hasLiveVersion, advice }).forEach(output.warn));
  }
}

const hadPage = (check: PageCheck | undefined) => check !== undefined && (check.hasScripts || check.assets.length > 0);

async function hasIndex({ sources }: Hosting, { accountId, source }: Claim<string>, root: string): Promise<boolean> {
  const manifest = await sources.manifest(accountId, source ?? '');
  return ['', 'public/', 'client/', 'static/'].some((folder) =>
    manifest.has(`${root && `${root}/`}${folder}index.html`),
  );
}
