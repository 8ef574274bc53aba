import type { Command } from '../../contract/release.js';

// Paths here are absolute, as an instance in a container sees them. Without containers, the artifact stands for /app.

/** Where things are in an artifact. */
export interface Layout {
  /** All that the app writes below this is its own. */
  root: string;
  /** Where the service runs, at or below the root. */
  folder: string;
  /** The folders that its image declares with `VOLUME`. */
  volumes: string[];
}

/** A path whose contents are in a volume. */
export interface Kept {
  path: string;
  volumeId: string;
  /** Where in the volume. With '' the volume is mounted at the path; otherwise the path is a link into the volume. */
  inside: string;
  folder?: boolean;
}

/** One change to a volume. */
export type Transfer = { kept: Kept } & (
  | {
      /** Brings in the artifact's files, where the app has not changed them. */
      action: 'seed';
      /** Whether a setting or the image names the path. Files that leave the release then stay. */
      declared: boolean;
    }
  | {
      /** Moves in what an instance has at the path. */
      action: 'take';
      /** Whether it supersedes what the volume has. Otherwise the two are merged. */
      replace: boolean;
      /** Whether all of it was written before the instance took visitors. */
      atStart: boolean;
      /** Published paths at or below it that the app deleted. */
      deleted: string[];
    }
  | { action: 'move'; from: Kept }
);

/** By volume: the hash that each published file had when it was last brought in, by its path in the volume. */
export type Seeds = Record<string, Record<string, string>>;

export interface Transferred {
  seeds: Seeds;
  /** Files that both the app and the release changed. The app's copy was kept. */
  outranked: string[];
  /** Files of which two instances had their own copy. The older is now beside the newer, under another name. */
  setAside: string[];
  /** Kept paths at which a `take` found the volume to have something already. */
  merged: string[];
  /** Linked folders in which the release has code, each with the paths in it that are to be linked in its place. */
  split: [string, string[]][];
}

export interface Difference {
  path: string;
  kind: 'added' | 'changed' | 'deleted';
}

/** The files of an instance or a run, outside its volumes. */
export interface Workdir {
  /** Whether all instances of the artifact have these same files. */
  shared: boolean;
  /** Whether something may still write here. */
  inUse: boolean;
  layout(start: Command | undefined): Promise<Layout>;
  /** How it differs from the artifact. Folders may be among these, and disposable paths may be left out. */
  differences(): Promise<Difference[]>;
  stat(path: string): Promise<{ type: 'file' | 'folder' | 'other'; mtimeMs: number } | undefined>;
  /** Whether the path was a link into a volume when the app began to use it. */
  wasLinked(path: string): Promise<boolean>;
  filesIn(folder: string): AsyncIterable<string>;
  /** While it is in use, this copies, and pauses the app for the copy of a database. Safe to repeat after a crash. */
  transfer(transfers: Transfer[], seeds: Seeds): Promise<Transferred>;
}

export interface Origin {
  projectId: string;
  artifact: string;
}

export interface KeptFiles {
  layoutOf(artifact: string, start: Command | undefined): Promise<Layout>;
  /** Carries out transfers that need no instance, and makes the volumes that are new. */
  seed(origin: Origin, transfers: Transfer[], seeds: Seeds): Promise<Transferred>;
  /**
   * Where an instance has written, oldest first, from its start until `stop`. Undefined if that is on another machine.
   * `builtAt` tells the artifact's files from the app's where a version that kept no list of them started it.
   */
  workdirsOf(instance: Origin & { name: string; kept: Kept[]; builtAt?: number }): Promise<Workdir[] | undefined>;
}

export const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
