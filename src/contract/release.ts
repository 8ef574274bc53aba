import type { Site } from './site.js';

/** What a build yields, stored as JSON in `deployments.release`. A rollback reuses it as it is. */
export type Release = StaticRelease | ServerRelease;

export interface StaticRelease extends Site {
  type: 'static';
}

export interface ServerRelease {
  type: 'server';
  runtime: RuntimeName;
  /** The runtime's own name for the built thing: a folder or an image. */
  artifact: string;
  /** Unset for an image that has its own command. */
  start?: Command;
  releaseCommand?: Command;
  /** The port that the app listens on inside a container, where settings or `EXPOSE` name one. */
  port?: number;
  /** Whether its source reads `PORT`. If so, another port that it opens first is not soon taken for the app's. */
  readsPort?: boolean;
  /** Set: this path must answer 2xx or 3xx. Unset: `/` must answer below 500. */
  healthPath?: string;
  /** Where the app finds the project's volume: absolute, or relative to the app's folder. */
  volume?: string;
  replicas?: number;
}

export interface Command {
  argv: string[];
  /** The command as its author wrote it, for logs and errors. */
  label?: string;
  /** Relative to the source's root. */
  cwd: string;
  /** Defaults, beneath the project's own env. */
  env?: Record<string, string>;
}

export type RuntimeName = 'process' | 'docker' | 'swarm';

/** Who supplied the code: an admin token, a narrower token of the admin's account, or another account. */
export type Trust = 'admin-token' | 'admin-account' | 'tenant';
