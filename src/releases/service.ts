import type { Command } from '../contract/release.js';
import type { AddonName } from './addons.js';

/** The name of a project's service when it has only one. */
export const ONLY_SERVICE = 'web';

/** One part of an app: all that is needed to route to it and run it, given its artifact. */
export interface Service {
  /** Lowercase letters, digits and dashes, at most 30. Others reach a private service at this host name. */
  name: string;
  /** A `job` is nothing but its release command. */
  type: 'web' | 'worker' | 'private' | 'schedule' | 'job';
  /** Its folder in the source; '' for the top. */
  root: string;
  /** Of a web service: a prefix of whole segments, with no trailing slash. `/` takes all that no other does. */
  path?: string;
  /** Further prefixes that it answers, such as `/socket.io`. These are never stripped. */
  morePaths?: string[];
  /** Whether `path` is taken off the front of a request's path before the service sees it. */
  stripPath?: boolean;
  schedule?: { cron: string; timeZone: string; timeoutSeconds: number };
  /** Unset for a site, and for an image that has its own command. */
  start?: Command;
  releaseCommand?: Command;
  /** Put before a one-off command's words, to run it in the folder and with the `PATH` that `start` has. */
  launcher?: Command;
  /** The port that it listens on inside a container, where settings or `EXPOSE` name one. */
  port?: number;
  /** Whether its source reads `PORT`. If so, another port that it opens first is not soon taken for the app's. */
  readsPort?: boolean;
  /** Set: this path must answer 2xx or 3xx. Unset: its `path` must answer below 500. */
  healthPath?: string;
  /** Files and folders that are kept, whatever it writes: absolute, or relative to its folder. */
  volume?: string | string[];
  replicas?: number;
  /** Set if it gets the project's database. It has the URL in each of `variables`, beside `DATABASE_URL`. */
  database?: { variables: string[] };
  /** Set if it is this add-on's server. */
  addon?: AddonName;
  /** The add-ons whose variables it gets. */
  addons?: AddonName[];
  /** Set for a service of a compose file: the names by which the others reach it, whatever its type. */
  hosts?: string[];
  /** The services that must be ready, or have run, before it starts. */
  after?: string[];
  withoutProjectEnv?: boolean;
  /** Plans and runtimes have this, and a release has `sealed` in its place. */
  container?: Container;
  /** `digest` is equal for equal containers. */
  sealed?: { text: string; digest: string };
}

/** Undefined for no services, as when nothing is live. */
export const isFromCompose = (services: Service[] = []) =>
  services.length > 0 ? services.some(({ hosts }) => hosts) : undefined;

/** How an image is run, in Docker's terms. */
export interface Container {
  /** Over the project's env. */
  env: Record<string, string>;
  /** Set: the image's `CMD` is not used either. */
  entrypoint?: string[];
  /** Follows the entrypoint, in place of the image's `CMD`. */
  command?: string[];
  /** Must pass before it is ready. With an empty `test`, the image's own does. */
  check?: { test: string[]; intervalMs?: number; timeoutMs?: number; retries?: number; startMs?: number };
}
