import type { Readable } from 'node:stream';

export interface Endpoint {
  host: string;
  port: number;
}

/** Where the cluster that Shiponce runs itself is, or would be. */
export interface ClusterPlace {
  /** Its address for the server. */
  host: string;
  /** Its address for apps. */
  appHost: string;
  /** The addresses that it listens on. */
  listen: string;
}

/** A shell script that ends by becoming the server. It finds its folder in `$CLUSTER`, and does not run as root. */
export interface ClusterLaunch {
  script: string;
  env: Record<string, string>;
  port: number;
}

/** One run of a client program, such as `pg_dump`. */
export interface ClientRun {
  argv: [program: string, ...args: string[]];
  /** The major version of the cluster, which the program must not be older than. */
  version: number;
  /** The `PG` variables that say where to connect. With none, it is reading a user's file and gets no network. */
  env?: Record<string, string>;
  input?: Readable;
  signal: AbortSignal;
}

/** What a runtime does for apps' PostgreSQL databases. */
export interface PostgresHost {
  /** `earlierHost` is where it last ran. On a swarm it stays on that node, and is then another server's to launch. */
  place(earlierHost?: string): Promise<ClusterPlace & { isElsewhere?: boolean }>;
  /** Launches the cluster unless it runs. It outlives this process. */
  launch(launch: ClusterLaunch): Promise<void>;
  /** The end of the cluster's output if it has ended. */
  failure(): Promise<string | undefined>;
  /** Shuts the cluster down and keeps its data. */
  stop(): Promise<void>;
  /** Lets every app through the firewall to this one port. If it is `own`, nothing but apps and servers may reach it. */
  admit(endpoint: Endpoint, options: { own: boolean }): Promise<void>;
  /** The program's standard output. It throws its standard error if it fails. */
  run(run: ClientRun): AsyncIterable<Buffer>;
}

/** An app's variable with the certificate of the cluster, which the runtime makes Node trust. */
export const CERTIFICATE_VARIABLE = 'DATABASE_CA_CERT';
