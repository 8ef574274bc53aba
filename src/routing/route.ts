import type { Rules, Site } from '../contract/site.js';
import type { InstanceRow } from '../database/tables/routing.js';

/** All that a gateway knows of a served project. Times are by the gateway's own `Date.now()`. */
export interface Route {
  projectId: string;
  accountId: string;
  deploymentId: string;
  hosts: string[];
  expiresAt: number | null;
  sleepAfterSeconds: number | null;
  /** The release's web services, longest path first. It may be empty (only workers), or lack `/`. */
  targets: Target[];
}

export type Target = SiteTarget | ServerTarget;

interface Mounted {
  service: string;
  /** `/`, or whole segments with no trailing slash. */
  path: string;
  stripPath: boolean;
}

export interface SiteTarget extends Mounted {
  type: 'site';
  site: Site;
  /** Replaced sites whose hashed assets are still served, newest first. */
  earlier: { site: Site; until: number }[];
}

export interface ServerTarget extends Mounted {
  type: 'server';
  /** Stays the same across releases for a service that did not change. */
  instance: string | null;
  /** `paused` with `instance` set: visitors are held and it is drained, though it runs on, and it comes back under that name. */
  state: InstanceRow['state'];
  addresses: string[];
  failures: number;
  rules?: Rules;
}

export interface RouteChange {
  projectId: string;
  /** Unset: the project is no longer served. */
  route?: Route;
}
