import type { Generated, Selectable } from 'kysely';
import type { SnapshotReason } from '../../contract/snapshots.js';

/** A project's volumes and database at one moment. The row is written once the snapshot is whole and on disk. */
interface Snapshots {
  id: string;
  project_id: string;
  number: number;
  reason: SnapshotReason;
  /** The deployment that it was taken for. */
  deployment_id: string | null;
  /** What was live at that moment. */
  live_id: string | null;
  release_id: string | null;
  /** JSON: the project's rows of `volumes`. */
  volumes: string;
  has_database: number;
  files: number;
  /** Of the data, before any is shared with other snapshots. */
  bytes: number;
  created_at: number;
}

/** What is known of a project's data as a whole. */
interface ProjectData {
  project_id: string;
  /** A lease: one process at a time takes, restores or removes the project's snapshots. */
  holder: string | null;
  held_until: Generated<number>;
  last_number: Generated<number>;
  /** The last copy that was made, whether or not a row names it. The next one reads only what differs from it. */
  base_id: string | null;
  /** What the snapshots take on disk, as it is counted in the account's storage. */
  snapshot_bytes: Generated<number>;
  /** Above 0 while the disk may hold something that no snapshot needs. It counts the copies since the last tidying. */
  untidy: Generated<number>;
  /** When the next daily snapshot is due. */
  daily_at: number | null;
  /** The app's own use of the disk, when it was last measured. */
  disk_bytes: number | null;
  /** Set while that is over the limit. */
  full_since: number | null;
}

/** While a project has a row here its data may be half replaced, and only that deployment may start anything. */
interface Restores {
  project_id: string;
  deployment_id: string;
  /** The snapshot to go back to unless the deployment is promoted. Null while the data is untouched. */
  undo_id: string | null;
}

/** One row for each time that a backup was due. Whoever inserts it, or takes over its lease, makes that backup. */
interface ScheduledBackups {
  due_at: number;
  holder: string | null;
  held_until: number;
  tries: number;
  finished_at: number | null;
  error: string | null;
}

export interface SnapshotTables {
  snapshots: Snapshots;
  project_data: ProjectData;
  restores: Restores;
  scheduled_backups: ScheduledBackups;
}

export type SnapshotRow = Selectable<Snapshots>;
