import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { matchTarget } from '../gateway/serving/mounts.js';
import type { SiteTarget, Target } from '../routing/route.js';
import { openSite } from '../sites/open.js';
import type { Fetched, FetchPath } from '../sites/page/check.js';
import { siteFetcher } from '../sites/page/mend.js';
import type { SourceReader } from '../sources/sources.js';

const MAX_PAGE_BYTES = 256 * 1024;
/** Answers that may differ for a browser, or a moment later. */
const INCONCLUSIVE = [401, 403, 429, 502, 503, 504];

interface Visitor {
  reader: SourceReader;
  accountId: string;
  /** The app's public address. */
  origin: URL;
  /** Once it aborts, what has not been answered counts as unknown. */
  signal: AbortSignal;
}

/** Answers as a gateway would with these targets: from sites' files, and from the instances of servers. */
export function releaseFetcher(targets: Target[], visitor: Visitor): FetchPath {
  const { reader, accountId, signal } = visitor;
  const sites = new Map<SiteTarget, Promise<FetchPath>>();
  const timeUp = once(signal, 'abort').then(() => undefined);

  async function open({ site }: SiteTarget): Promise<FetchPath> {
    const manifest = await reader.manifest(accountId, site.files);
    return siteFetcher(site, await openSite(site, manifest, (hash) => reader.localPath(accountId, hash)), () => false);
  }

  async function answer(path: string): Promise<Fetched | undefined> {
    const match = matchTarget(targets, path);
    if (match === 'ambiguous' || signal.aborted) return undefined;
    if (!match) return { status: 404, type: '', text: async () => '' };
    const { target, rest } = match;
    if (target.type === 'site') {
      const opened = sites.get(target) ?? open(target);
      sites.set(target, opened);
      return (await opened)(path);
    }
    const [address] = target.addresses;
    if (!address) return undefined;
    const inner = target.stripPath ? rest.replace(/^\/?/, '/') : path;
    return askServer(`http://${address}${inner}`, target.stripPath ? match.prefix : '', visitor);
  }

  // A failure of the check says nothing about the page.
  return (path) => Promise.race([answer(path).catch(() => undefined), timeUp]);
}

async function askServer(url: string, prefix: string, { origin, signal }: Visitor): Promise<Fetched | undefined> {
  const headers = {
    host: origin.host,
    accept: /\.\w+$/.test(new URL(url).pathname) ? '*/*' : 'text/html,*/*;q=0.8',
    'user-agent': 'shiponce-health',
    'x-forwarded-host': origin.host,
    'x-forwarded-proto': origin.protocol.slice(0, -1),
    ...(prefix && { 'x-forwarded-prefix': prefix }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request(url, { headers, signal, agent: false }, resolve).on('error', reject).end(),
  );
  try {
    const { statusCode: status = 0, headers: given } = response;
    const { 'content-type': type = '', location } = given;
    // A redirect that sets a cookie leads elsewhere for a browser, which sends it back.
    if (INCONCLUSIVE.includes(status) || (location && given['set-cookie'])) return undefined;
    if (!type.includes('html') || status >= 300) {
      const own = location?.startsWith(`${origin.origin}/`) ? location.slice(origin.origin.length) : location;
      return { status, type, location: own, text: async () => '' };
    }
    const text = given['content-encoding'] ? undefined : await pageOf(response);
    if (text === undefined) return undefined;
    // Express labels any string as HTML, and browsers run a classic script all the same.
    return { status, type: /^\s*</.test(text) ? type : 'text/plain', text: async () => text };
  } finally {
    response.destroy();
  }
}

/** Undefined if it is too long to judge. */
async function pageOf(response: IncomingMessage): Promise<string | undefined> {
  let text = '';
  for await (const piece of response.setEncoding('utf8')) {
    text += piece;
    if (text.length > MAX_PAGE_BYTES) return undefined;
  }
  return text;
}
