import type { Command } from '../contract/release.js';
import { sha256 } from '../files/hash-file.js';

/** A project keeps an install of its dependencies for each service that it can have. */
export const KEPT_SLOTS = 20;

/** Installs that run the same steps in the same folder share a slot, in which a newer one replaces an older one. */
export const slotOf = (steps: Command[]) => sha256(JSON.stringify(steps)).slice(0, 12);
