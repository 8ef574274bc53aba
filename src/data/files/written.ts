import { posix } from 'node:path';
import { CODE, COMPANIONS, DATABASE, isDisposable, isOutput, RECORDS } from '../../runtimes/files/file-kinds.js';
import { type Difference, isWithin, type Layout, type Workdir } from '../../runtimes/files/kept-files.js';
import { coverOf } from './kept-paths.js';
import { FILE_CLOCK_MS, type Writer } from './writers.js';

/** Below the app's folder: logs and scratch files, which should not cost an app its overlapping releases. */
const SCRATCH =
  /(^|\/)logs?\/|^(\.?te?mp|caches?)\/|^[^/]*\.log(\.\d+)?$|\.(pid|sock|lock|tmp|pyc|tsbuildinfo)$|^(nohup\.out|core(\.\d+)?)$/;
/** What programs write about a container's system. */
const SYSTEM =
  /^\/(tmp|run|dev|proc|sys|etc|s?bin|lib\w*|usr\/(s?bin|lib\w*|local\/lib)|var\/(tmp|run|log|cache|lock|lib\/(nginx|apt|dpkg|php))|(root|home\/[^/]+)\/\.[^/]+)(\/|$)/;
/** What a start command leaves if it builds the app first. */
const isBuilt = (path: string) =>
  /\/(dist|build|out|\.output)\//.test(path) && (!RECORDS.test(path) || path.endsWith('manifest.json'));
/** How many of a folder's files are asked for their time, where that costs a call for each. */
const SAMPLE = 25;

/** A file or folder that holds data of the app. */
export interface Written {
  path: string;
  folder: boolean;
  differences: Difference[];
}

interface Looking {
  workdir: Workdir;
  layout: Layout;
  writer: Writer;
  /** The project's other writers. */
  others: Writer[];
  kept: { path: string; folder: boolean }[];
}

const isBeforeReady = ({ readyAt }: Writer, mtimeMs: number) => readyAt === null || mtimeMs <= readyAt;

/** Sorts what an instance has changed into data, which is given as few paths as can hold it, and what cannot be kept. */
export async function findWritten({ workdir, layout, writer, others, kept }: Looking) {
  const all = await workdir.differences();
  const parents = new Set(all.map(({ path }) => posix.dirname(path)));
  const kinds = new Map(all.map(({ path, kind }) => [path, kind]));
  const roots = new Map(kept.map(({ path, folder }) => [path, { path, folder, differences: [] } as Written]));
  const leaves = all.filter(({ path }) => !parents.has(path) || roots.has(path));
  const folders = writer.owners.map(({ cwd }) => posix.join(layout.root, cwd || '.'));
  const sharing = workdir.shared ? others.filter(({ artifact }) => artifact === writer.artifact) : [];

  // A folder in which an earlier version started the app may have seen many starts.
  const isStartKnown = !(writer.builtAt && workdir.shared);

  /** SQLite's own files count as their database. */
  async function subjectOf(path: string): Promise<string> {
    const ending = COMPANIONS.find((each) => path.endsWith(each));
    const database = ending && path.slice(0, -ending.length);
    return database && (roots.has(database) || (await workdir.stat(database))?.type === 'file') ? database : path;
  }

  function wasAtStart(path: string, mtimeMs: number): boolean {
    if (isOutput(path))
      return [writer, ...sharing.filter((each) => mtimeMs >= each.startedAt)].some((each) =>
        isBeforeReady(each, mtimeMs),
      );
    // Only a web service does no work before it is ready.
    const hadNotBegun = writer.service.type === 'web' || mtimeMs < writer.startedAt - FILE_CLOCK_MS;
    return hadNotBegun && isStartKnown && isBeforeReady(writer, mtimeMs);
  }

  async function isData({ path, kind }: Difference, subject: string): Promise<boolean> {
    const isDatabase = subject !== path || DATABASE.test(path);
    if (!isDatabase && SCRATCH.test(posix.relative(layout.folder, path))) return false;
    if (kind === 'deleted') return !isOutput(path) && !/\/(dist|build|out)(\/|$)/.test(path);
    if (kind === 'changed' && CODE.test(path)) return false;
    const stats = await workdir.stat(path);
    if (stats?.type !== 'file') return false;
    // A container's layer also has the files that were opened for writing and never written.
    if (kind === 'changed' && !workdir.shared && stats.mtimeMs < writer.startedAt - 1000) return false;
    if (isDatabase || (kind === 'added' && !isOutput(path) && !isBuilt(path))) return true;
    return !wasAtStart(path, stats.mtimeMs);
  }

  const verdicts = new Map<string, boolean>();
  /** A folder is kept whole unless it has a part of the program, or a path that is kept already. */
  async function canBeWhole(folder: string): Promise<boolean> {
    if ([layout.folder, ...folders, ...roots.keys()].some((each) => isWithin(each, folder))) return false;
    let asked = 0;
    for await (const path of workdir.filesIn(folder)) {
      if (!isOutput(path)) continue;
      if (kinds.get(path) !== 'added') return false;
      if (asked++ < SAMPLE && wasAtStart(path, (await workdir.stat(path))?.mtimeMs ?? 0)) return false;
    }
    return true;
  }

  async function rootFor(path: string): Promise<Omit<Written, 'differences'>> {
    let folder = layout.root;
    for (const name of posix.relative(layout.root, path).split('/').slice(0, -1)) {
      folder = posix.join(folder, name);
      if (!verdicts.has(folder)) verdicts.set(folder, await canBeWhole(folder));
      if (verdicts.get(folder)) return { path: folder, folder: true };
    }
    return { path, folder: false };
  }

  /** Services of several folders can run from one artifact's files, and each keeps its own. */
  const isAnothers = (path: string) =>
    workdir.shared && folders.some((each) => isWithin(path, each) && !isWithin(layout.folder, each));

  const outside: string[] = [];
  for (const difference of leaves) {
    const { path, kind } = difference;
    if (coverOf(roots, path) || isDisposable(path) || isAnothers(path)) continue;
    const isInside = isWithin(path, layout.root);
    if ((!isInside || layout.root === '/') && SYSTEM.test(path)) continue;
    if (!isInside && (kind === 'deleted' || outside.length >= SAMPLE)) continue;
    const subject = await subjectOf(path);
    if (roots.has(subject) || !(await isData(difference, subject))) continue;
    if (!isInside) outside.push(path);
    else {
      const root = await rootFor(subject);
      roots.set(root.path, { ...root, differences: [] });
    }
  }
  // A file cannot be renamed into a container's volume, so the folders through which uploads may pass go there too.
  if (
    !workdir.shared &&
    [...roots.values()].some((root) => root.folder && !kept.some(({ path }) => path === root.path))
  ) {
    const empty = leaves.filter(({ path, kind }) => kind === 'added' && !coverOf(roots, path)).map(({ path }) => path);
    const candidates = empty.filter(
      (path) => isWithin(path, layout.folder) && !isDisposable(path) && !SYSTEM.test(path),
    );
    for (const path of [
      ...['tmp', 'temp'].map((name) => posix.join(layout.folder, name)),
      ...candidates.slice(0, SAMPLE),
    ]) {
      if (SYSTEM.test(path) || coverOf(roots, path) || (await workdir.stat(path))?.type !== 'folder') continue;
      if (await canBeWhole(path)) roots.set(path, { path, folder: true, differences: [{ path, kind: 'added' }] });
    }
  }
  for (const difference of leaves)
    (coverOf(roots, difference.path) ?? roots.get(await subjectOf(difference.path)))?.differences.push(difference);

  /** Whether a visitor cannot have caused any of it. */
  async function isAllFromStart({ differences }: Written): Promise<boolean> {
    if (differences.length > SAMPLE) return writer.readyAt === null;
    for (const { path } of differences) {
      const mtimeMs = (await workdir.stat(path))?.mtimeMs ?? Number.POSITIVE_INFINITY;
      if (!path.endsWith('-shm') && !(isStartKnown && isBeforeReady(writer, mtimeMs))) return false;
    }
    return true;
  }

  return { written: [...roots.values()].filter(({ differences }) => differences.length > 0), outside, isAllFromStart };
}
