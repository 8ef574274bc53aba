import type { Warning } from '../contract/warnings.js';
import type { Service } from '../releases/service.js';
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
  /** Set if it is a static site. */
  site?: { spa?: boolean; publicFiles?: string[] };
}

/** How a service's artifact is made. With `files`, a folder of the source is served as it is. */
export type Recipe = BuildPlan | { type: 'files'; folder: string } | { type: 'image'; image: string };
