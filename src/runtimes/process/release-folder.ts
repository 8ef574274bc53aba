import * as childProcess from 'node:child_process';
import * as crypto from 'node:crypto';
import * as fs from 'node:fs';
import { cp, lstat, mkdir, readlink, rename, symlink } from 'node:fs/promises';
import * as path from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { COMPANIONS, DATABASE, RECORDS } from '../files/file-kinds.js';
import { type Difference, isWithin, type Kept, type Seeds, type Transfer } from '../files/kept-files.js';
import { merge, type Step } from '../files/merge.js';
import { mergeJob } from '../files/merge-job.js';
import { type Baseline, baselineOf, isAsBuilt, RECORDS_FOLDER, walk } from './baseline.js';
import { discard, ensureFile, type Folders } from './folders.js';
import { readRecord } from './records.js';

const { dirname, join, relative, resolve } = path;

/** What the release's folder is called in kept paths. */
export const ROOT = '/app';
const inRelease = (kept: string) => kept.slice(ROOT.length);

const SAVED_AHEAD = 50;

/** A path is `released` while its files are on their way to a volume, so that their absence is not taken for a deletion. */
type Marks = Map<string, 'linked' | 'released'>;

/** The folder in which all instances and runs of an artifact work, and its links into volumes. */
export class ReleaseFolder {
  private constructor(
    private readonly folders: Folders,
    readonly folder: string,
    private readonly baseline: Baseline,
    private readonly marks: Marks,
  ) {}

  static async open(folders: Folders, folder: string, builtAt?: number): Promise<ReleaseFolder> {
    const marks = readRecord(join(folder, RECORDS_FOLDER, 'links.json'));
    const release = new ReleaseFolder(
      folders,
      folder,
      await baselineOf(folder, builtAt),
      new Map(JSON.parse(marks || '[]')),
    );
    if (marks) return release;
    // The app changes these in place, and a restore may need them as they were published.
    const records = [...release.baseline.keys()].filter(
      (each) => DATABASE.test(each) || (RECORDS.test(each) && !/package(-lock)?\.json$/.test(each)),
    );
    for (const each of records.sort((a, b) => a.length - b.length).slice(0, SAVED_AHEAD))
      await release.#saveSeeds(ROOT + each, true);
    await ensureFile(join(folder, RECORDS_FOLDER, 'links.json'), '[]');
    return release;
  }

  fileAt = (kept: string) => this.folder + inRelease(kept);

  wasLinked = (kept: string) => this.marks.get(inRelease(kept)) === 'linked';

  async differences(): Promise<Difference[]> {
    const found: Difference[] = [];
    const present = new Set<string>();
    const links = new Set<string>();
    for await (const { path, isLink } of walk(this.folder)) {
      present.add(path);
      const built = this.baseline.get(path);
      if (isLink && (await this.volumeLinkedAt(ROOT + path))) links.add(path);
      else if (!built || this.#isBelow(path, (each) => this.marks.get(each) === 'linked'))
        found.push({ path, kind: built ? 'changed' : 'added' });
      else if (!(await isAsBuilt(this.folder + path, built))) found.push({ path, kind: 'changed' });
    }
    for (const path of this.baseline.keys()) {
      if (!present.has(path) && !this.#isBelow(path, (each) => this.marks.has(each) || links.has(each)))
        found.push({ path, kind: 'deleted' });
    }
    for (const [path, mark] of this.marks) {
      if (
        mark === 'linked' &&
        !(await lstat(this.folder + path).catch(ifAbsent))?.isSymbolicLink() &&
        !present.has(path)
      )
        found.push({ path, kind: 'deleted' });
    }
    return found.map(({ path, kind }) => ({ path: ROOT + path, kind }));
  }

  /** The place in a volume that the path is a link to, if it is one. */
  async volumeLinkedAt(kept: string): Promise<string | undefined> {
    const file = this.fileAt(kept);
    if (!(await lstat(file).catch(ifAbsent))?.isSymbolicLink()) return undefined;
    const target = resolve(dirname(file), await readlink(file));
    return isWithin(target, resolve(this.folders.volumes)) ? target : undefined;
  }

  targetOf = ({ volumeId, inside }: Kept) => resolve(this.folders.volumes, volumeId, inside);

  /** Puts links in the place of whatever is at these paths. */
  async link(kept: Kept[]): Promise<void> {
    for (const each of kept) {
      const file = this.fileAt(each.path);
      await mkdir(join(this.folders.volumes, each.volumeId), { recursive: true });
      if ((await this.volumeLinkedAt(each.path)) === this.targetOf(each)) continue;
      await this.#saveSeeds(each.path, false);
      await this.#mark([each.path], 'released');
      for (const ending of ['', ...COMPANIONS]) await discard(this.folders, file + ending);
      await mkdir(dirname(file), { recursive: true });
      await symlink(relative(dirname(file), this.targetOf(each)), file);
    }
    await this.#mark(
      kept.map((each) => each.path),
      'linked',
    );
  }

  /** Brings back the published files at paths that are no longer kept. */
  async unlinkAllBut(kept: Kept[]): Promise<void> {
    for (const path of [...this.marks.keys()].map((each) => ROOT + each)) {
      if (kept.some((each) => isWithin(path, each.path))) continue;
      const target = await this.volumeLinkedAt(path);
      if (!target) continue;
      // A link to something in another volume is that of another service.
      const isOwn = kept.some(({ volumeId }) => isWithin(target, resolve(this.folders.volumes, volumeId)));
      if (!isOwn && fs.existsSync(target)) continue;
      await this.#mark([path], 'released');
      await discard(this.folders, this.fileAt(path));
      await cp(this.#seedsAt(path), this.fileAt(path), { recursive: true, verbatimSymlinks: true }).catch(ifAbsent);
      await this.#mark([path], undefined);
    }
  }

  /** `copies` has the app's files, if they are not to be moved out of the folder itself. */
  async transfer(transfers: Transfer[], seeds: Seeds, copies?: string) {
    const steps: Step[] = [];
    for (const transfer of transfers) {
      const { path } = transfer.kept;
      await this.#saveSeeds(path, transfer.action === 'take');
      const hashes = this.#builtAt(path)
        .filter(
          ([file]) => !COMPANIONS.some((end) => file.endsWith(end) && this.baseline.has(file.slice(0, -end.length))),
        )
        .map(([file, { hash }]) => [file.slice(inRelease(path).length), hash]);
      const written = copies ? copies + inRelease(path) : this.fileAt(path);
      const isLink = await this.volumeLinkedAt(path);
      steps.push({
        ...transfer,
        published: this.#seedsAt(path),
        hashes: Object.fromEntries(hashes),
        written: isLink ? undefined : written,
      });
    }
    const leaving = steps
      .filter(({ action, written }) => action === 'take' && written && !copies)
      .map(({ kept }) => kept);
    await this.#mark(
      leaving.map((each) => each.path),
      'released',
    );
    const result = await merge({ fs, path, crypto, childProcess }, mergeJob(this.folders.volumes, steps, seeds));
    await this.link(leaving);
    return result;
  }

  #seedsAt = (kept: string) => join(this.folder, RECORDS_FOLDER, 'seeds', inRelease(kept));

  #builtAt(kept: string) {
    const top = inRelease(kept);
    return [...this.baseline].filter(([path]) => isWithin(path, top) || COMPANIONS.some((end) => path === top + end));
  }

  /** Keeps the published files at a path, which a later rollback or restore may need again. */
  async #saveSeeds(kept: string, onlyAsBuilt: boolean): Promise<void> {
    for (const [path, built] of this.#builtAt(kept)) {
      const saved = this.#seedsAt(ROOT + path);
      if (this.#isBelow(path, (each) => this.marks.has(each)) || (await lstat(saved).catch(ifAbsent))) continue;
      if (onlyAsBuilt && !(await isAsBuilt(this.folder + path, built))) continue;
      const partial = join(this.folder, RECORDS_FOLDER, crypto.randomUUID());
      await mkdir(dirname(saved), { recursive: true });
      await cp(this.folder + path, partial, { verbatimSymlinks: true })
        .then(() => rename(partial, saved))
        .catch(ifAbsent);
    }
  }

  #isBelow(path: string, matches: (path: string) => boolean): boolean {
    for (let each = path; each !== '/'; each = dirname(each)) if (matches(each)) return true;
    return COMPANIONS.some((end) => path.endsWith(end) && matches(path.slice(0, -end.length)));
  }

  async #mark(kept: string[], mark: 'linked' | 'released' | undefined): Promise<void> {
    if (kept.length === 0) return;
    for (const path of kept.map(inRelease)) {
      for (const other of this.marks.keys()) if (isWithin(other, path)) this.marks.delete(other);
      if (mark) this.marks.set(path, mark);
    }
    await ensureFile(join(this.folder, RECORDS_FOLDER, 'links.json'), JSON.stringify([...this.marks]));
  }
}
