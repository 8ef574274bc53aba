import type { Command } from '../contract/release.js';

/** What detection decided, for any runtime to carry out. Paths are relative to the source's root. */
export type BuildPlan = NodePlan | DockerfilePlan;

/** Commands that install and build. Nothing but `type`, which picks the base image, is particular to Node. */
export interface NodePlan {
  type: 'node';
  dependencies: {
    /** Changes whenever the result of `steps` may. A runtime keeps that result by this key, per project. */
    key: string;
    /**
     * The only files that `steps` need, or null if they need the whole source. `steps` may rewrite these files, so the
     * whole source is laid over the result afterwards.
     */
    files: string[] | null;
    steps: Command[];
  } | null;
  build: Command[];
  /** Set for a static site: folders to look for after the build. The first with an `index.html` is the site. */
  outputs?: string[];
}

export interface DockerfilePlan {
  type: 'dockerfile';
  context: string;
  dockerfile: string;
}
