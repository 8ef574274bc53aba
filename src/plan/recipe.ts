import type { Command } from '../contract/release.js';

/** What detection decided, for any runtime to carry out. Paths are relative to the source's root. */
export type BuildPlan = StepsPlan | DockerfilePlan;

/** Commands that install and build with a toolchain. A runtime knows no more of a language than this. */
export interface StepsPlan {
  type: 'steps';
  toolchain: Toolchain;
  /** Debian packages that the app needs, both to build and to run. */
  packages?: string[];
  dependencies: Dependencies | null;
  build: Command[];
  /** Variables that every step gets, each naming a folder that lasts between the project's publishes. */
  caches?: string[];
  /** Set for a static site: folders to look for after the build. The first with an `index.html` is the site. */
  outputs?: string[];
  /** What a server runs with. Default: all that the steps leave. */
  run?: RunStage;
}

export interface Dependencies {
  /** Changes whenever the result of `steps` may. A runtime keeps that result by this key, per project. */
  key: string;
  /**
   * The only files that `steps` need, or null if they need the whole source. `steps` may rewrite these files, so the
   * whole source is laid over the result afterwards.
   */
  files: string[] | null;
  steps: Command[];
}

export interface RunStage {
  /** Steps that take out of a cached install what only the build needs. They run once for each install, in containers. */
  prune?: Command[];
}

/** A compiler or interpreter with its package manager. In containers it is an image, and else the machine's own. */
export interface Toolchain {
  /** As people write it, such as `Python`. */
  name: string;
  /** The version that the app asks for, as a semver range, and the file that says so. */
  wanted?: Wanted;
  /** Among the versions that the app accepts, the range to take if the machine has several. */
  preferred?: string;
  build: BaseImage;
  run: BaseImage;
  /** Its programs, which lie in one folder. The first must be there, and is the one that is asked for its version. */
  programs: [string, ...string[]];
  /** Arguments that make the first program print its version. Default: `--version`. */
  versionArgs?: string[];
  /** Programs from elsewhere on the `PATH` that the steps also need, such as `mvn`. */
  needs?: string[];
  /** How to get it on a machine, as the end of a sentence. */
  howToGet: string;
}

export interface Wanted {
  range: string;
  from: string;
}

export interface BaseImage {
  image: string;
  /** Debian packages that are added to it. */
  packages?: string[];
}

export interface DockerfilePlan {
  type: 'dockerfile';
  context: string;
  dockerfile: string;
}
