import { ownAddress } from '../../config/loopback.js';
import { publicUrl } from '../../config/public-url.js';
import { messageOf } from '../../errors/error.js';
import type { Route, RouteChange } from '../../routing/route.js';
import type { MainCalls, WorkerSettings } from '../protocol.js';
import { Apps } from '../proxy/apps.js';
import { applyRules } from '../proxy/rules.js';
import { wantsPage } from '../static/single-page.js';
import { Sites } from '../static/sites.js';
import { hostNameOf, namesNoApp } from './hosts.js';
import { matchTarget } from './mounts.js';
import { sendPage, sendRedirect } from './pages.js';
import { Peers } from './peers.js';
import { RouteTable } from './route-table.js';
import type { Visit } from './visit.js';

const CHALLENGES = '/.well-known/acme-challenge/';

const HEALTH = '/healthz';
const API = 'api';

/**
 * The way of a request: resolve its host to a route, authorise it, and serve it from the service that has its path.
 * `Recorder` counts the answer.
 */
export class Router {
  readonly table = new RouteTable();
  readonly sites: Sites;
  readonly apps: Apps;
  readonly #peers: Peers;
  readonly #httpsOnly: boolean;
  readonly #api: Route | undefined;
  /** Requests to projects whose route is about to change. */
  readonly #switching = new Map<string, Visit[]>();

  constructor(
    private readonly settings: WorkerSettings,
    private readonly main: MainCalls,
  ) {
    this.#peers = new Peers(settings);
    this.#httpsOnly = settings.httpsPort !== undefined && settings.publicScheme !== 'http';
    this.sites = new Sites(settings, main);
    this.apps = new Apps({
      settings,
      main,
      peers: this.#peers,
      reroute: (visit, projectId) =>
        this.#follow(visit, projectId === API ? this.#api : this.table.ofProject(projectId)),
    });
    this.#api = apiRoute(settings);
    if (this.#api) this.apps.apply({ projectId: this.#api.projectId, route: this.#api });
  }

  hold(projectIds: string[]): void {
    for (const id of projectIds) this.#switching.set(id, this.#switching.get(id) ?? []);
  }

  apply(change: RouteChange): void {
    const held = this.#switching.get(change.projectId) ?? [];
    this.#switching.delete(change.projectId);
    this.table.apply(change);
    this.apps.apply(change);
    for (const visit of held) if (!visit.gone) this.#follow(visit, this.routeOf(visit.host));
  }

  routeOf(host: string): Route | undefined {
    return host === this.settings.apiDomain ? this.#api : this.table.ofHost(host);
  }

  /** Whether the route has a certificate or will get one. Only previews expire. */
  isCertified(route: Route | undefined): boolean {
    return route !== undefined && !(this.settings.plainPreviews && route.expiresAt !== null);
  }

  handle(visit: Visit): void {
    const wellFormed = readTarget(visit);
    if (visit.target.startsWith(HEALTH) && this.#asksForHealth(visit))
      this.#answerHealth(visit).catch((error) => this.#fail(visit, error));
    else if (!wellFormed) sendPage(visit, 'badRequest');
    else if (visit.target.startsWith(CHALLENGES))
      this.#answerChallenge(visit).catch((error) => this.#fail(visit, error));
    else this.#follow(visit, this.routeOf(visit.host));
  }

  /** A request that was held starts here again, so that it meets the route of that moment. */
  #follow(visit: Visit, route: Route | undefined): void {
    try {
      const held = route && this.#switching.get(route.projectId);
      if (!route) sendPage(visit, 'noApp');
      else if (held) held.push(visit);
      else if (this.#authorise(visit, route)) this.#serve(visit, route);
    } catch (error) {
      this.#fail(visit, error);
    }
  }

  /** Returns false if the request may not go on, and has then answered it. */
  #authorise(visit: Visit, route: Route): boolean {
    if (!this.#httpsOnly || this.#peers.schemeOf(visit.request) === 'https') return true;
    visit.lacksHttps = !this.isCertified(route);
    if (visit.lacksHttps) return true;
    sendRedirect(visit, 308, publicUrl(this.settings, visit.host) + visit.target);
    return false;
  }

  #serve(visit: Visit, route: Route): void {
    const match = matchTarget(route.targets, visit.target);
    if (match === undefined || match === 'ambiguous') {
      sendPage(visit, match ? 'badRequest' : 'noPage');
      return;
    }
    const { target, prefix, rest } = match;
    const strips = target.type === 'site' || target.stripPath;
    const bare = !rest.startsWith('/');
    visit.route = route;
    visit.servedBy = target;
    visit.prefix = strips ? prefix : '';
    visit.innerTarget = (strips ? (bare ? '/' : '') : prefix) + rest;

    if (target.type === 'server' && target.rules && applyRules(visit, target.rules)) return;
    if (target.type === 'server') this.apps.serve(visit, route, target);
    // Relative links in a site's first page need the slash.
    else if (bare) sendRedirect(visit, 301, `${prefix}/${rest}`);
    else {
      if (route.targets.length > 1 && wantsPage(visit.request.headers)) this.apps.wakeAhead(route);
      this.sites.serve(visit, route, target)?.catch((error) => this.#fail(visit, error));
    }
  }

  /** Balancers ask by address, or with no host at all. On an app's host the path is the app's, published or not. */
  #asksForHealth({ target, host }: Visit): boolean {
    const isOwn = namesNoApp(host) || host === this.settings.domain;
    return isOwn && target.split('?', 1)[0] === HEALTH && !this.routeOf(host);
  }

  async #answerHealth(visit: Visit): Promise<void> {
    const body = Buffer.from('{"ok":true}');
    const headers = [
      'content-type',
      'application/json',
      'cache-control',
      'no-store',
      'content-length',
      `${body.length}`,
    ];
    if (!(await this.main.isHealthy())) sendPage(visit, 'cutOff');
    else if (!visit.gone) visit.answer(200, headers, body);
  }

  async #answerChallenge(visit: Visit): Promise<void> {
    const token = visit.target.slice(CHALLENGES.length);
    const proof = /^[\w-]{1,200}$/.test(token)
      ? await this.main.challenge(visit.host, token).catch(() => {})
      : undefined;
    if (proof === undefined) this.#follow(visit, this.routeOf(visit.host));
    else visit.answer(200, ['content-type', 'text/plain', 'content-length', String(proof.length)], Buffer.from(proof));
  }

  #fail(visit: Visit, error: unknown): void {
    if (visit.gone) return;
    this.main.warn(`The gateway could not serve ${visit.host}`, messageOf(error));
    sendPage(visit, 'unreadable');
  }
}

/** Fills in the host and target, or returns false if they are malformed. */
function readTarget(visit: Visit): boolean {
  const { headers, url = '' } = visit.request;
  visit.target = url;
  visit.authority = (visit.isHttp2 && (headers[':authority'] as string | undefined)) || headers.host || '';
  if (!url.startsWith('/')) {
    // RFC 9112: the host in an absolute target counts, and not the header.
    const [, authority = '', rest = ''] = /^https?:\/\/([^/?#]*)\/?(.*)$/i.exec(url) ?? [];
    visit.authority = authority;
    visit.target = `/${rest}`;
  }
  visit.host = hostNameOf(visit.authority) ?? '';
  return visit.host !== '' && !repeatsHost(visit.request.rawHeaders);
}

/** Node keeps the first of two, and a proxy in front of us may have gone by the other. */
function repeatsHost(rawHeaders: string[]): boolean {
  let seen = 0;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index] as string;
    if (name.length === 4 && name.toLowerCase() === 'host') seen++;
  }
  return seen > 1;
}

function apiRoute({ apiDomain, apiHost, apiPort }: WorkerSettings): Route | undefined {
  if (apiDomain === undefined) return undefined;
  const addresses = [ownAddress(apiHost, apiPort)];
  const mounted = { service: API, path: '/', stripPath: false };
  return {
    projectId: API,
    accountId: '',
    deploymentId: '',
    hosts: [apiDomain],
    expiresAt: null,
    sleepAfterSeconds: null,
    targets: [{ ...mounted, type: 'server', instance: API, state: 'ready', addresses, failures: 0 }],
  };
}
