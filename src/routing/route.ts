import type { StaticRelease } from '../contract/release.js';
import type { InstanceRow } from '../database/tables/routing.js';

/** All that a gateway knows of a served project. Times are by the gateway's own `Date.now()`. */
export type Route = StaticRoute | ServerRoute;

interface Served {
  projectId: string;
  hosts: string[];
  expiresAt: number | null;
}

export interface StaticRoute extends Served {
  type: 'static';
  accountId: string;
  deploymentId: string;
  release: StaticRelease;
  /** Replaced releases whose hashed assets are still served, newest first. */
  earlier: { release: StaticRelease; until: number }[];
}

export interface ServerRoute extends Served {
  type: 'server';
  instance: string | null;
  state: InstanceRow['state'];
  addresses: string[];
  failures: number;
  sleepAfterSeconds: number | null;
}

export interface RouteChange {
  projectId: string;
  /** Unset: the project is no longer served. */
  route?: Route;
}
