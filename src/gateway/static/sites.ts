import { LRUCache } from 'lru-cache';
import type { StaticRoute } from '../../routing/route.js';
import { BASIC_AUTH, headersFor } from '../../sites/rules/headers.js';
import { decodePath } from '../../sites/rules/pattern.js';
import type { SourceReader } from '../../sources/sources.js';
import type { WorkerSettings } from '../protocol.js';
import { confineCookie } from '../serving/cookies.js';
import { sendPage, sendRedirect } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';
import { isHashed } from './hashed.js';
import { createLibrary } from './library.js';
import { passwordCheck } from './passwords.js';
import { describeFile, type Resource } from './resource.js';
import { Sender } from './send.js';
import { type Asked, type Found, fallback, find, type Site } from './site.js';

const MAX_PATH_LENGTH = 2048;
const MAX_PATH_DEPTH = 100;
const ANSWER_CACHE_BYTES = 8 * 1024 * 1024;

/** All that follows from a route and a path, worked out once. */
interface Answer {
  route: StaticRoute;
  found: Found;
  resource: Resource | undefined;
  admits: ((authorization: string | undefined) => boolean) | undefined;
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
  serve(visit: Visit, route: StaticRoute): Promise<void> | undefined {
    const { host, target } = visit;
    const mark = target.indexOf('?');
    const path = mark < 0 ? target : target.slice(0, mark);
    const query = mark < 0 ? '' : target.slice(mark);
    const known = this.#answers.get(host + path) ?? (query ? this.#answers.get(`${host} ${target}`) : undefined);
    if (known?.route === route && (known.until === undefined || Date.now() < known.until)) {
      return this.#send(visit, known, query);
    }
    return this.#learn(visit, route, path, query);
  }

  async #learn(visit: Visit, route: StaticRoute, rawPath: string, query: string): Promise<void> {
    const { host, target } = visit;
    // Some clients send UTF-8 unencoded, and Node reads it a byte to a character.
    const path = decodePath(rawPath.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
    if (path.length > MAX_PATH_LENGTH || path.split('/').length > MAX_PATH_DEPTH) return sendPage(visit, 'tooLong');
    if (/\p{Cc}/u.test(path)) return sendPage(visit, 'badRequest');

    const site = await this.#open(route.accountId, route.release);
    const answer = await this.#work(route, site, { host, path, query });
    const byQuery = site.redirects.some((rule) => rule.query.length > 0 && rule.from(host, path));
    if (byQuery) this.#answers.delete(host + rawPath);
    const size = 1500 + 2 * target.length + JSON.stringify([answer.found, answer.resource?.plain.headers]).length;
    this.#answers.set(byQuery ? `${host} ${target}` : host + rawPath, answer, { size });
    return this.#send(visit, answer, query);
  }

  async #work(route: StaticRoute, site: Site, asked: Asked): Promise<Answer> {
    const { accountId } = route;
    const { host, path } = asked;
    const own = find(site, asked);
    // An old asset comes before a catch-all rule, but not before a redirect or a 404 that the site asks for.
    const open = !own || ('file' in own && own.file?.path !== path && own.file?.path.endsWith('.html'));
    const old = open && isHashed(path) && !site.files.public(path) ? await this.#earlier(route, path) : undefined;
    const found = old?.found ?? own ?? fallback(site, path, route.release.spa);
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
    const cookies = custom.get('set-cookie')?.map((cookie) => confineCookie(cookie, route.hosts, this.settings));
    if (cookies) custom.set('set-cookie', cookies);

    return {
      route,
      found,
      resource: file && describeFile(file, found.status, { accountId, files: from.files, custom }),
      admits: passwords && passwordCheck(passwords),
      until: old?.until,
    };
  }

  async #earlier(route: StaticRoute, path: string) {
    for (const { release, until } of route.earlier) {
      // Retention may have removed it since the route was read.
      const site = Date.now() < until ? await this.#open(route.accountId, release).catch(() => undefined) : undefined;
      const file = site?.files.public(path);
      if (site && file) return { site, until, found: { status: 200, file } };
    }
    return undefined;
  }

  #send(visit: Visit, { found, resource, admits }: Answer, query: string): Promise<void> | undefined {
    const { method, headers } = visit.request;
    if (admits && !admits(headers.authorization)) sendPage(visit, 'signIn');
    else if (method !== 'GET' && method !== 'HEAD' && 'file' in found) sendPage(visit, 'readOnly');
    else if (resource) return this.#sender.send(visit, resource);
    else if ('file' in found) sendPage(visit, 'noPage', found.status);
    else
      sendRedirect(
        visit,
        found.status,
        found.keepsQuery ? found.location.replace(/(?=#)|$/, () => query) : found.location,
      );
    return undefined;
  }
}

/** The paths at which a file's content is also served. A precompressed copy has those of its original. */
function aliasesOf(path: string): string[] {
  const original = path.replace(/\.(br|gz)$/, '');
  return [path, original, original.replace(/(index)?\.html?$/, '')];
}
