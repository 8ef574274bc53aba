import { z } from 'zod';
import { idSchema } from '../contract/names.js';
import type { Copy } from '../data/snapshots/take.js';
import type { SnapshotRow } from '../database/tables/snapshots.js';
import { BACKUP_HEADER } from '../files/server-files.js';

/** Goes up when an older Shiponce could no longer restore the archive. The database inside has its own version. */
export const FORMAT = 2;
/** Holds a tar of each volume, and no snapshots. It is written for a server that is older than them, which can so restore it. */
export const FIRST_FORMAT = 1;

/** The items of an archive. The header is the first, and the contents are the last. */
export const HEADER = BACKUP_HEADER;
export const DATABASE = 'shiponce.db';
export const CONTENTS = 'contents.json';
export const BLOBS = 'blobs/';
export const ARTIFACTS = 'artifacts/';
export const VOLUMES = 'volumes/';
export const SNAPSHOTS = 'snapshots/';

/** What a project's item of `SNAPSHOTS` holds. */
export interface ProjectData {
  /** Its files and database at the time of the backup. */
  present: Copy;
  snapshots: SnapshotRow[];
  storedBytes: number;
}

export const headerSchema = z.object({ format: z.number() });

export const contentsSchema = z.object({
  takenAt: z.string(),
  keys: z.object({ secretKey: z.string(), adminToken: z.string().optional() }),
  /** Unset if there are only static sites. */
  runtime: z.string().optional(),
  platform: z.string(),
  projects: z.number(),
  blobs: z.number(),
  /** Item to artifact. An item that is not here was copied in vain. */
  artifacts: z.record(z.string(), z.string()),
  /** Ids of rows of `volumes`. */
  volumes: z.array(idSchema),
  /** By project id. */
  data: z.record(idSchema, z.custom<ProjectData>()).default({}),
  /** What the installation referred to and did not have. */
  gaps: z.array(z.string()),
});
export type Contents = z.infer<typeof contentsSchema>;

export const thisPlatform = () => `${process.platform} ${process.arch}`;

export interface Summary {
  takenAt: string;
  projects: number;
  blobs: number;
  artifacts: number;
  volumes: number;
  databases: number;
  snapshots: number;
  gaps: string[];
}

export function summaryOf({ takenAt, projects, blobs, artifacts, volumes, data, gaps }: Contents): Summary {
  const all = Object.values(data);
  return {
    takenAt,
    projects,
    blobs,
    artifacts: Object.keys(artifacts).length,
    volumes: volumes.length,
    databases: all.filter(({ present }) => present.has_database).length,
    snapshots: all.flatMap(({ snapshots }) => snapshots).length,
    gaps,
  };
}
