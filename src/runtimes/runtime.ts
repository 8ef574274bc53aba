import type { Command, RuntimeName, Trust } from '../contract/release.js';
import type { Adaptation } from '../plan/plan.js';
import type { BuildPlan } from '../plan/recipe.js';
import type { Service } from '../releases/service.js';
import type { Manifest } from '../sources/manifest.js';
import type { Copying } from './copier/copying.js';
import type { Kept, KeptFiles, Workdir } from './files/kept-files.js';
import type { PostgresHost } from './postgres-host.js';

/** What every build, command and instance is given. */
export interface Work {
  /** `<deployment id>-<fence>` or `<run id>-<number>`, and perhaps dashed suffixes; at most 45 characters. */
  name: string;
  projectId: string;
  /** The project's slug or name, for names that people read in `docker ps`. The runtime shortens and cleans it. */
  title: string;
  trust: Trust;
  env: Record<string, string>;
}

export interface Attended {
  /** Takes output as it comes, in pieces of any size. Masking and bounding happen behind it. */
  log(text: string): void;
  /** Aborting ends the whole process tree or container, and then the call rejects. */
  signal: AbortSignal;
}

export interface BuildJob extends Work, Attended {
  source: {
    manifest: Manifest;
    localPath(hash: string): Promise<string>;
    checkout(directory: string): Promise<void>;
  };
  /** Stores a static build's output, which must be in a local folder during the call, and returns its digest. */
  storeOutput(directory: string): Promise<string>;
  /** The account's logins, by registry. */
  logins?: Map<string, { username: string; password: string }>;
  adaptation?: Adaptation;
}

export interface ImageRecipe {
  type: 'image';
  image: string;
}

export type Built =
  | { files: string }
  | {
      artifact: string;
      port?: number;
      /** Of an `image` recipe: the image's id, which changes when its tag is moved. */
      identity?: string;
    };

export interface InstanceSpec extends Work {
  service: Service;
  artifact: string;
  /** The paths that it has from volumes. Several services can share one. */
  kept?: Kept[];
  /** The services of its release that are reached by name, itself included. */
  peers: { name: string; port?: number }[];
}

/** One run of a command, with the files, env, volume and peers that an instance of the service has. */
export interface Execution extends InstanceSpec, Attended {
  /** Is given the place where the command wrote, once it has ended by itself and before that is removed. */
  afterwards?(workdir: Workdir): Promise<void>;
  /** Standard input. Without it the command gets none. */
  input?: NodeJS.ReadableStream;
  /** Set: the command gets a terminal of this size, and `onResize` registers for changes. */
  terminal?: { columns: number; rows: number; onResize?(listener: (columns: number, rows: number) => void): void };
  /** Set: takes the output as bytes, in place of `log`. The command waits while a promise is pending. */
  output?(stream: 'stdout' | 'stderr', bytes: Buffer): void | Promise<void>;
}

export interface Exit {
  /** As a shell gives it: 128 plus the signal's number, if one ended the command. */
  code: number;
  /** Such as "exit code 1" or "signal SIGKILL". */
  exit: string;
}

export interface InstanceState {
  name: string;
  projectId: string;
  service: string;
  /** False once it has exited and nothing but a new `start` would bring it back. */
  running: boolean;
  /** Set while the runtime has yet to launch it, as when a node pulls its image. */
  pending?: boolean;
  /** Set until its container's health check has passed: what that last printed. */
  failingCheck?: string;
  /** Such as "exit code 1" or "out of memory". */
  exit?: string;
  /** `host:port` of each replica, at which gateways reach the port that it was told to use. A worker has none. */
  addresses: string[];
  /** The `HOST:PORT` that the app was given, where that is not its address. */
  told?: string;
}

/** A socket that an instance listens on. */
export interface Listener {
  /** As the app sees it, such as `127.0.0.1:3000`. */
  bound: string;
  /** Where gateways can safely reach it, if they can. */
  address?: string;
}

/** What rows refer to. `sweep` removes all else that this installation labelled. */
export interface InUse {
  /** Prefixes (`<deployment id>-<fence>`) of the names of builds and commands that hold a claim. */
  work: Set<string>;
  artifacts: Set<string>;
  projectIds: Set<string>;
}

/** Where builds and apps run. */
export interface Runtime {
  readonly name: RuntimeName;
  /** Names the place that `running.list` covers: a data folder, an engine or a swarm. */
  readonly scope: string;
  readonly artifacts: Artifacts;
  readonly running: Running;
  readonly volumes: Volumes;
  readonly files: KeptFiles;
  readonly copying: Copying;
  readonly postgres: PostgresHost;
}

export interface Artifacts {
  /** Throws `build_failed` naming the step; the caller adds the log's tail. Leaves only the artifact and caches. */
  build(job: BuildJob, recipe: BuildPlan | ImageRecipe): Promise<Built>;
  /** Whether it is still there to be run. */
  has(artifact: string): Promise<boolean>;
  /**
   * Removes the artifacts and caches that nothing names, and ends strays; never instances or volumes. It lists what
   * exists before it calls `inUse`, so that work which starts meanwhile is safe.
   */
  sweep(inUse: () => Promise<InUse>): Promise<void>;
  /** The artifact as a tar, for backups. After `import` the same name works on another machine. */
  export(artifact: string): Promise<NodeJS.ReadableStream>;
  import(artifact: string, tar: NodeJS.ReadableStream): Promise<void>;
}

/** Instances outlive the process that started them, and any process can manage them. */
export interface Running {
  /** Launches an instance, and does not wait for it to be ready. One that listens is given `PORT` and `HOST`. */
  start(spec: InstanceSpec): Promise<void>;
  /** Runs a command, or else the image's own, to its end. It neither logs the command nor throws for an exit code. */
  run(execution: Execution, command: Command | undefined): Promise<Exit>;
  /**
   * Ends the builds and commands whose names start with none of `work`, and resolves when they are gone. It lists
   * before it calls `work`.
   */
  endStrays(work: () => Promise<Set<string>>): Promise<void>;
  inspect(name: string): Promise<InstanceState | undefined>;
  /** For finding an app that ignored `PORT` or `HOST`. */
  listeners(name: string): Promise<Listener[]>;
  /** Every instance of this installation, running or exited. */
  list(): Promise<InstanceState[]>;
  /** Calls back soon after an instance exits or moves, until the signal aborts. */
  watch(onChange: () => void, signal: AbortSignal): void;
  /** The last lines of an instance's output, unmasked. With `follow`, also what comes until it exits or that aborts. */
  output(name: string, options: { lines: number; follow?: AbortSignal }): AsyncIterable<string>;
  /** SIGTERM to the app, and SIGKILL to all of it after the grace. What it wrote can still be read. */
  halt(name: string, graceSeconds: number): Promise<void>;
  /** Halts it, and removes it with what it wrote. Both are fine to repeat, and on unknown names. */
  stop(name: string, graceSeconds: number): Promise<void>;
}

export interface Volume {
  id: string;
  projectId: string;
}

export interface Volumes {
  remove(volume: Volume): Promise<void>;
  /** A tar of the volume's contents at one moment, or undefined if it is not here. */
  export(volume: Volume): Promise<NodeJS.ReadableStream | undefined>;
  import(volume: Volume, tar: NodeJS.ReadableStream): Promise<void>;
}
