import type { Generated, Selectable } from 'kysely';

/** An instance that may hold files which are in no volume. The row comes before it, and goes once those are moved. */
interface Writers {
  name: string;
  project_id: string;
  /** The runtime's name for it. */
  artifact: string;
  /** JSON: its service, as its release has it. */
  service: string;
  /** JSON: the owner and folder of each service of its release. */
  owners: Generated<string>;
  /** JSON: the kept paths that it was started with. */
  kept: Generated<string>;
  /** JSON: kept paths at which a volume has nothing but a copy of its files. */
  copied: Generated<string>;
  /** 1 once its folder has kept paths that it was started without. It is then started again. */
  outdated: Generated<number>;
  /** When its artifact was built, if it was started by a version that kept no files. */
  built_at: number | null;
  /** These two are by the clock of the server that started it. */
  started_at: number;
  ready_at: number | null;
}

export interface FileTables {
  writers: Writers;
  /** A lease on changing a project's volumes. */
  file_locks: { project_id: string; holder: string; expires_at: number };
}

export type WriterRow = Selectable<Writers>;
