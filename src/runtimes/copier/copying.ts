import type { Volume } from '../runtime.js';
import type { Processes } from './program/calls.js';

/** The folder of the copier's modules, which a runtime runs from `main.js`. */
export const PROGRAM = new URL('./program/', import.meta.url);

export interface CopierJob {
  projectId: string;
  /** Those that do not exist are left out. */
  read: Volume[];
  /** Those that do not exist are made. */
  write: Volume[];
}

/** A running copier. It ends by itself if this process dies. */
export interface CopierProcess {
  /** Where it finds each volume, by id. */
  paths: Record<string, string>;
  input: NodeJS.WritableStream;
  output: NodeJS.ReadableStream;
  /** What it has written to standard error. */
  complaints(): string;
  /** Finds the apps that use the volumes which it reads. */
  findWriters(): Promise<Writers>;
  /** Resolves once it can write no more. */
  stop(): Promise<void>;
}

export interface Writers {
  /** The copier pauses these itself. */
  processes: Processes;
  /** Pauses the others during the work. */
  whilePaused<T>(work: () => Promise<T>): Promise<T>;
}

/** What snapshots and the limit on disk use need of a runtime. */
export interface Copying {
  /** False if any of the volumes is on a machine other than this runtime's. */
  reaches(volumes: Volume[]): Promise<boolean>;
  start(job: CopierJob): Promise<CopierProcess>;
  /** The bytes that each project has on this machine, in these volumes and in what its instances wrote elsewhere. */
  measure(volumes: Volume[]): Promise<Map<string, number>>;
}
