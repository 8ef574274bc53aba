import type { Hosting } from '../supervise/hosting.js';

/** What runs are carried out with. An orchestrator has it for schedules, and an API process for one-off commands. */
export type RunDeps = Pick<Hosting, 'config' | 'database' | 'publishing' | 'runtime' | 'logger'>;
