import { LRUCache } from 'lru-cache';
import type { Route, SiteTarget } from '../../routing/route.js';
import { type Asked, type Found, fallback, find, type OpenSite, withoutBase } from '../../sites/lookup.js';
import { passwordCheck } from '../../sites/rules/credentials.js';
import { BASIC_AUTH, headersFor } from '../../sites/rules/headers.js';
import { decodePath } from '../../sites/rules/pattern.js';
import type { SourceReader } from '../../sources/sources.js';
import type { WorkerSettings } from '../protocol.js';
import { confineCookie } from '../serving/cookies.js';
import { sendPage, sendRedirect } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';
import { isHashed } from './hashed.js';
import { createLibrary } from './library.js';
import { describeFile, type Resource } from './resource.js';
import { Sender } from './send.js';
import { isCatchAll, PAGE_VARIES_BY, wantsPage } from './single-page.js';

const MAX_PATH_LENGTH = 2048;
const MAX_PATH_DEPTH = 100;
const ANSWER_CACHE_BYTES = 8 * 1024 * 1024;

/** All that follows from a route and a path, worked out once. */
interface Answer {
  source: SiteTarget;
  found: Found;
  resource: Resource | undefined;
  /** Whether the page stands in for a path that has no file, as in a single-page app. */
  standsIn: boolean;
  admits: ReturnType<typeof passwordCheck> | undefined;
  /** Set for an asset of an earlier release. */
  until: number | undefined;
}

/** Serves static releases. */
export class Sites {
  readonly #open: ReturnType<typeof createLibrary>;
  readonly #sender: Sender;
  readonly #answers = new LRUCache<string, Answer>({ maxSize: ANSWER_CACHE_BYTES });

  constructor(
    private readonly settings: WorkerSettings,
    reader: SourceReader,
  ) {
    this.#open = createLibrary(reader);
    this.#sender = new Sender(reader);
  }

  get cacheBytes(): number {
    return this.#sender.bodies.bytes + this.#answers.calculatedSize;
  }

  /** Returns a promise only where it has to wait. */
  serve(visit: Visit, route: Route, source: SiteTarget): Promise<void> | undefined {
    const { host, prefix, innerTarget: target } = visit;
    const mark = target.indexOf('?');
    const path = mark < 0 ? target : target.slice(0, mark);
    const query = mark < 0 ? '' : target.slice(mark);
    const known =
      this.#answers.get(host + prefix + path) ?? (query ? this.#answers.get(`${host} ${prefix}${target}`) : undefined);
    if (known?.source === source && (known.until === undefined || Date.now() < known.until)) {
      return this.#send(visit, known, query);
    }
    return this.#learn(visit, route, source, path, query);
  }

  async #learn(visit: Visit, route: Route, source: SiteTarget, rawPath: string, query: string): Promise<void> {
    const { host, prefix, innerTarget: target } = visit;
    // Some clients send UTF-8 unencoded, and Node reads it a byte to a character.
    const path = decodePath(rawPath.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
    if (path.length > MAX_PATH_LENGTH || path.split('/').length > MAX_PATH_DEPTH) return sendPage(visit, 'tooLong');
    if (/\p{Cc}/u.test(path)) return sendPage(visit, 'badRequest');

    const site = await this.#open(route.accountId, source.site);
    const answer = await this.#work(route, source, site, { host, path, query });
    const byQuery = site.redirects.some((rule) => rule.query.length > 0 && rule.from(host, path));
    if (byQuery) this.#answers.delete(host + prefix + rawPath);
    const size = 1500 + 2 * target.length + JSON.stringify([answer.found, answer.resource?.plain.headers]).length;
    this.#answers.set(byQuery ? `${host} ${prefix}${target}` : host + prefix + rawPath, answer, { size });
    return this.#send(visit, answer, query);
  }

  async #work(route: Route, source: SiteTarget, site: OpenSite, asked: Asked): Promise<Answer> {
    const { accountId } = route;
    const { host, path } = asked;
    const inner = withoutBase(site.base, path);
    const own = await find(site, asked);
    // An old asset comes before a catch-all rule, but not before a redirect or a 404 that the site asks for.
    const open = !own || ('file' in own && own.file?.path !== path && own.file?.path.endsWith('.html'));
    const old =
      open && isHashed(path) && !site.files.tree.file(inner) ? await this.#earlier(accountId, source, path) : undefined;
    const found = old?.found ?? own ?? (await fallback(site, path, source.site.spa));
    const file = 'file' in found ? found.file : undefined;
    const from = old?.site ?? site;

    const custom = headersFor(site.headers, host, path);
    // A page has several URLs, and a password on one of them guards all.
    const paths = file ? [path, ...aliasesOf(file.path)] : [path];
    const passwords = [...new Set([site, from])]
      .flatMap(({ headers }) => paths.map((alias) => headersFor(headers, host, alias).get(BASIC_AUTH)))
      .find((values) => values?.length);
    custom.delete(BASIC_AUTH);
    if (passwords) custom.set('cache-control', ['private, no-cache']);
    const isRewritten = found.status === 200 && file?.path.endsWith('.html') && !aliasesOf(file.path).includes(inner);
    const standsIn =
      !!file && found.status === 200 && !old && (!own || (!!isRewritten && (await isCatchAll(site, asked, file.path))));
    if (standsIn) custom.set('vary', [...(custom.get('vary') ?? []), ...PAGE_VARIES_BY]);
    const cookies = custom.get('set-cookie')?.map((cookie) => confineCookie(cookie, route.hosts, this.settings));
    if (cookies) custom.set('set-cookie', cookies);

    return {
      source,
      found,
      standsIn,
      resource: file && (await describeFile(file, found.status, { accountId, files: from.files, custom })),
      admits: passwords && passwordCheck(passwords),
      until: old?.until,
    };
  }

  async #earlier(accountId: string, { earlier }: SiteTarget, path: string) {
    for (const { site: replaced, until } of earlier) {
      // Retention may have removed it since the route was read.
      const site = Date.now() < until ? await this.#open(accountId, replaced).catch(() => undefined) : undefined;
      const file = await site?.files.public(withoutBase(site.base, path));
      if (site && file) return { site, until, found: { status: 200, file } };
    }
    return undefined;
  }

  #send(visit: Visit, answer: Answer, query: string): Promise<void> | undefined {
    const admitted = answer.admits?.(visit.request.headers.authorization) ?? true;
    if (typeof admitted === 'boolean') return this.#reply(visit, answer, query, admitted);
    return admitted.then((isAdmitted) => this.#reply(visit, answer, query, isAdmitted));
  }

  #reply(
    visit: Visit,
    { found, resource, standsIn, admits }: Answer,
    query: string,
    isAdmitted: boolean,
  ): Promise<void> | undefined {
    const { method, headers } = visit.request;
    if (admits && visit.lacksHttps) sendPage(visit, 'needsHttps');
    else if (!isAdmitted) sendPage(visit, 'signIn');
    else if (method !== 'GET' && method !== 'HEAD' && 'file' in found) sendPage(visit, 'readOnly');
    else if (standsIn && !wantsPage(headers)) sendPage(visit, 'noPage');
    else if (resource) return this.#sender.send(visit, resource);
    else if ('file' in found) sendPage(visit, 'noPage', found.status);
    else {
      const location = /^\/(?!\/)/.test(found.location) ? visit.prefix + found.location : found.location;
      sendRedirect(visit, found.status, found.keepsQuery ? location.replace(/(?=#)|$/, () => query) : location);
    }
    return undefined;
  }
}

/** The paths at which a file's content is also served. A precompressed copy has those of its original. */
function aliasesOf(path: string): string[] {
  const original = path.replace(/\.(br|gz)$/, '');
  return [path, original, original.replace(/(index)?\.html?$/, '')];
}
