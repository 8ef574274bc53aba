import type { Warning } from '../contract/warnings.js';
import type { Service } from '../releases/service.js';
import type { Entry } from '../sources/manifest.js';
import type { BuildPlan } from './recipe.js';

/** What a source is: decided from its files alone, with none of its code run. */
export interface Plan {
  services: PlannedService[];
  /** As shiponce.json sets it. */
  database?: 'postgres' | false;
  /** What was chosen and why, for the log. */
  notes: string[];
  warnings: Warning[];
}

export interface PlannedService extends Service {
  /** Services whose `recipe` and `omit` are equal share one build. */
  recipe: Recipe;
  /** Files and folders of the source that its build does not get, so that a change to them leaves it as it is. */
  omit: string[];
  adaptation?: Adaptation;
  /** By path, the names of those of its volumes that have one. */
  volumeNames?: Record<string, string>;
  /** Set if it is a static site. */
  site?: { spa?: boolean; publicFiles?: string[] };
}

/** How a service's artifact is made. With `files`, a folder of the source is served as it is. */
export type Recipe = BuildPlan | { type: 'files'; folder: string } | { type: 'image'; image: string };

/** What a compose file says of a service's image, beyond its Dockerfile or its name. */
export interface Adaptation {
  args?: Record<string, string>;
  /** The Dockerfile's stage. */
  target?: string;
  user?: string;
  folder?: string;
  added?: AddedFiles[];
}

/** A file or folder of the source, to be put into an image. */
export interface AddedFiles {
  target: string;
  /** Whether what the image has in that folder goes. */
  replaces: boolean;
  /** By their paths below `target`. A single file has ''. */
  entries: [string, Entry][];
}
