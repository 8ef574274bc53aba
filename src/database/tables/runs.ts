import type { Generated, Selectable } from 'kysely';
import type { Run } from '../../contract/runs.js';

/** A schedule of a live release. Each promotion brings these rows up to date. */
interface Schedules {
  project_id: string;
  service: string;
  cron: string;
  time_zone: string;
  /** The first due time that has no run yet. Null in a preview. */
  next_at: number | null;
  /** Whether the last run that came to a result failed. */
  failing: Generated<number>;
  /** When the owner was last told of a failure, and whether a run has succeeded since. */
  notified_at: number | null;
  recovered: Generated<number>;
}

/** One execution of a release command, a schedule or a one-off command. Its status changes under the project's lock. */
interface Runs {
  id: string;
  project_id: string;
  /** Rises within a project. */
  number: number;
  service: string;
  kind: Run['kind'];
  status: Run['status'];
  /** Set if a schedule's time caused it. Unique for a project's service. */
  due_at: number | null;
  /** The name of the token that asked for it. */
  started_by: string | null;
  /** Masked. This and the columns up to `lease_until` are set at the start. */
  command: string | null;
  deployment_id: string | null;
  /** Retention keeps this release while the run is running. */
  release_id: string | null;
  /** The owner of the volumes that it uses. */
  volume_owner: string | null;
  /** `Runtime.scope` of the place where it runs. */
  scope: string | null;
  /** A release command is attended while the try with this fence has the claim, and any other run until `lease_until`. */
  fence: number | null;
  lease_until: number | null;
  /** Asks its owner to end it with this status. `reason` says why. */
  stop_as: 'failed' | 'cancelled' | null;
  exit_code: number | null;
  reason: string | null;
  /** Masked and bounded. */
  output: Generated<string>;
  created_at: number;
  started_at: number | null;
  finished_at: number | null;
}

/** No run starts on these volumes for as long as the deployment has the claim. */
interface RunBarriers {
  project_id: string;
  deployment_id: string;
  /** The volumes' owner, or `EVERY_RUN`. */
  volume_owner: string;
}

export const EVERY_RUN = '*';

export interface RunTables {
  schedules: Schedules;
  runs: Runs;
  run_barriers: RunBarriers;
}

export type RunRow = Omit<Selectable<Runs>, 'output'>;
export type ScheduleRow = Selectable<Schedules>;
