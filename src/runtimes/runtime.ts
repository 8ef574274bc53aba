import type { Command, RuntimeName, ServerRelease, Trust } from '../contract/release.js';
import type { BuildPlan } from '../plan/recipe.js';
import type { Manifest } from '../sources/manifest.js';

/** What every build, command and instance is given. */
export interface Work {
  /** `<deployment id>-<fence>` and perhaps a suffix: lowercase letters, digits and dashes. Labels all that is made. */
  name: string;
  projectId: string;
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
}

export type Built = { files: string } | { artifact: string; port?: number };

export interface InstanceSpec extends Work {
  release: ServerRelease;
}

export interface InstanceState {
  name: string;
  projectId: string;
  /** False once it has exited and nothing but a new `start` would bring it back. */
  running: boolean;
  /** Such as "exit code 1" or "out of memory". */
  exit?: string;
  /** `host:port` of each replica, at which gateways reach the port that it was told to use. */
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

/** Where builds and apps run. Instances outlive the process that started them, and any process can manage them. */
export interface Runtime {
  readonly name: RuntimeName;
  /** Names the place that `list` covers: a data folder, an engine or a swarm. */
  readonly scope: string;
  /** Throws `build_failed` naming the step; the caller adds the log's tail. Leaves only the artifact and caches. */
  build(job: BuildJob, plan: BuildPlan): Promise<Built>;
  /** Runs a command to its end in a release, with its volume. Throws `release_command_failed`. */
  run(spec: InstanceSpec & Attended, command: Command): Promise<void>;
  /** Launches an instance with `PORT` and `HOST` set, and does not wait for it to answer. */
  start(spec: InstanceSpec): Promise<void>;
  inspect(name: string): Promise<InstanceState | undefined>;
  /** For finding an app that ignored `PORT` or `HOST`. */
  listeners(name: string): Promise<Listener[]>;
  /** Every instance of this installation, running or exited. */
  list(): Promise<InstanceState[]>;
  /** Calls back soon after an instance exits or moves, until the signal aborts. */
  watch(onChange: () => void, signal: AbortSignal): void;
  /** The last lines of an instance's output, unmasked. With `follow`, also what comes until it exits or that aborts. */
  output(name: string, options: { lines: number; follow?: AbortSignal }): AsyncIterable<string>;
  /** SIGTERM to the app, SIGKILL to all of it after the grace, then removal. Fine to repeat, and on unknown names. */
  stop(name: string, graceSeconds: number): Promise<void>;
  /**
   * Ends and removes leftover builds, commands, artifacts and caches; never instances or volumes. It lists what exists
   * before it calls `inUse`, so that work which starts meanwhile is safe.
   */
  sweep(inUse: () => Promise<InUse>): Promise<void>;
  removeVolume(projectId: string): Promise<void>;
  /** A tar of the volume's contents at one moment, or undefined if the project has no volume here. */
  exportVolume(projectId: string): Promise<NodeJS.ReadableStream | undefined>;
  importVolume(projectId: string, tar: NodeJS.ReadableStream): Promise<void>;
  /** The artifact as a tar, for backups. After `importArtifact` the same name works on another machine. */
  exportArtifact(artifact: string): Promise<NodeJS.ReadableStream>;
  importArtifact(artifact: string, tar: NodeJS.ReadableStream): Promise<void>;
}
