import type * as childProcess from 'node:child_process';
import type * as crypto from 'node:crypto';
import type * as fs from 'node:fs';
import type * as path from 'node:path';
import type { Seeds, Transfer, Transferred } from './kept-files.js';

export interface Modules {
  fs: typeof fs;
  path: typeof path;
  crypto: typeof crypto;
  childProcess: typeof childProcess;
}

export type Step = Transfer & {
  /** Where the artifact's copy of the kept path is, if it has one. */
  published: string;
  /** The hashes of its files by their path below it, where the copy itself may be incomplete. */
  hashes?: Record<string, string>;
  /** Where the instance's copy is. */
  written?: string;
};

export interface MergeJob {
  /** The folder that has each volume under its id. */
  volumes: string;
  steps: Step[];
  seeds: Seeds;
  /** The user who is given what is made. */
  uid?: number;
  companions: string[];
  /** The sources of regular expressions for the names of code, and of data that outlasts its removal from a release. */
  code: string;
  data: string;
}

/**
 * Changes volumes, in an order that lets a job which was cut short be run again. In containers its text is run by
 * another Node process, so it refers to nothing outside itself.
 */
export async function merge(modules: Modules, job: MergeJob): Promise<Transferred> {
  const { dirname } = modules.path;
  const disk = modules.fs.promises;
  const { seeds, companions } = job;
  const result: Transferred = { seeds, outranked: [], setAside: [], merged: [], split: [] };
  const statOf = (file: string) => disk.lstat(file).catch(absent);
  const remove = (file: string) => disk.rm(file, { recursive: true, force: true });
  const groupOf = (file: string) => [file, ...companions.map((ending) => file + ending)];
  const placeOf = ({ volumeId, inside }: Step['kept']) => modules.path.join(job.volumes, volumeId, inside);

  function absent(error: NodeJS.ErrnoException): undefined {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
  }

  function run(program: string, ...args: string[]): Promise<void> {
    return new Promise((resolve, reject) =>
      modules.childProcess.execFile(program, args, (error) => (error ? reject(error) : resolve())),
    );
  }

  async function makeFolder(folder: string): Promise<void> {
    if (await statOf(folder)) return;
    await makeFolder(dirname(folder));
    await disk.mkdir(folder, { recursive: true });
    if (job.uid) await disk.chown(folder, job.uid, -1);
  }

  /** A folder's entries, without the files that belong to a database beside them. */
  async function namesIn(folder: string): Promise<string[]> {
    const names = new Set(await disk.readdir(folder));
    const belongs = (name: string) =>
      companions.some((end) => name.endsWith(end) && names.has(name.slice(0, -end.length)));
    return [...names].filter((name) => !belongs(name));
  }

  /** What a database has in its write-ahead log counts as its content. */
  async function hashOf(file: string): Promise<string | undefined> {
    const stats = await statOf(file);
    if (!stats) return undefined;
    const hash = modules.crypto.createHash('sha256');
    if (stats.isSymbolicLink()) hash.update(await disk.readlink(file));
    for (const part of [file, `${file}-wal`]) {
      if ((await statOf(part))?.isFile())
        for await (const bytes of modules.fs.createReadStream(part)) hash.update(bytes);
    }
    return hash.digest('hex');
  }

  async function hashesIn(top: string, below = '', hashes: Record<string, string> = {}) {
    if ((await statOf(top + below))?.isDirectory()) {
      for (const name of await namesIn(top + below)) await hashesIn(top, `${below}/${name}`, hashes);
    } else {
      const hash = await hashOf(top + below);
      if (hash) hashes[below] = hash;
    }
    return hashes;
  }

  async function copyOne(from: string, to: string): Promise<void> {
    const partial = `${to}.partial-copy`;
    await remove(partial);
    if ((await disk.lstat(from)).isFile() && job.uid === undefined) await disk.copyFile(from, partial);
    else await run('cp', '-a', from, partial);
    if (job.uid) await run('chown', '-hR', String(job.uid), partial);
    await disk.rename(partial, to);
  }

  async function moveOne(from: string, to: string): Promise<void> {
    await disk.rename(from, to).catch(async (error) => {
      if (error.code !== 'EXDEV') throw error;
      await copyOne(from, to);
      await remove(from);
    });
  }

  /** A log that stayed beside another copy of its database would corrupt that, so it goes first. */
  async function put(from: string, to: string, how: typeof copyOne): Promise<void> {
    await makeFolder(dirname(to));
    const [source, target] = [await statOf(from), await statOf(to)];
    if (source && !source.isDirectory()) for (const ending of companions) await remove(to + ending);
    if (source && target && (source.isDirectory() || target.isDirectory())) await remove(to);
    for (const ending of source?.isDirectory() ? [''] : ['', ...companions])
      if (await statOf(from + ending)) await how(from + ending, to + ending);
  }

  async function secondOf(file: string): Promise<number> {
    const times = await Promise.all([file, `${file}-wal`].map(async (each) => (await statOf(each))?.mtimeMs ?? 0));
    return Math.floor(Math.max(...times) / 1000);
  }

  /** The largest parts of a folder in the volume that have none of the release's code. */
  async function partsWithout(code: string[], top: string, below = ''): Promise<string[]> {
    if (code.includes(below)) return [];
    if (!code.some((file) => file.startsWith(`${below}/`))) return [below];
    const parts: string[][] = [];
    const isFolder = (await statOf(top + below))?.isDirectory();
    for (const name of isFolder ? await namesIn(top + below) : [])
      parts.push(await partsWithout(code, top, `${below}/${name}`));
    return parts.flat();
  }

  /** A container's temporary folder is in its volume, and other services may be using it. */
  async function tidyTemporary(folder: string): Promise<void> {
    await makeFolder(folder);
    await disk.chmod(folder, 0o1777);
    for (const name of await disk.readdir(folder))
      if ((await secondOf(`${folder}/${name}`)) < Date.now() / 1000 - 86_400) await remove(`${folder}/${name}`);
  }

  for (const step of job.steps) {
    const { kept } = step;
    const top = placeOf(kept);
    const known = seeds[kept.volumeId] ?? {};
    seeds[kept.volumeId] = known;
    const key = kept.inside && `/${kept.inside}`;
    const published = step.action === 'move' ? {} : (step.hashes ?? (await hashesIn(step.published)));

    /** Merges an instance's copy, or another volume's, into this one. */
    const take = async (source: string, below: string, atStart: boolean): Promise<void> => {
      const [from, to] = [source + below, top + below];
      const [incoming, present] = [await statOf(from), await statOf(to)];
      if (incoming?.isDirectory() && (present?.isDirectory() || (!present && atStart))) {
        await makeFolder(to);
        for (const name of await namesIn(from)) await take(source, `${below}/${name}`, atStart);
        return;
      }
      const hash = present || atStart ? await hashOf(from) : undefined;
      const rival = present && incoming && (await hashOf(to));
      if (rival && (hash === rival || hash === published[below])) return;
      // A file that was published, or that an instance only made as it started, holds nothing that a visitor wrote.
      const isBlank = rival === known[key + below] || (!atStart && rival === known[`start ${key}${below}`]);
      if (rival && !isBlank) {
        const aside = `${to}.set-aside-${Date.now()}`;
        if (!atStart) result.setAside.push(kept.path + below);
        if (atStart || (await secondOf(from)) < (await secondOf(to))) return put(from, aside, moveOne);
        await put(to, aside, moveOne);
      }
      await put(from, to, moveOne);
      if (atStart && hash && hash !== published[below]) known[`start ${key}${below}`] = hash;
    };

    if (step.action === 'move') {
      const source = placeOf(step.from);
      const before = seeds[step.from.volumeId] ?? {};
      for (const [name, hash] of Object.entries(before)) {
        if (!`${name}/`.startsWith(`/${step.from.inside}/`)) continue;
        known[key + name.slice(step.from.inside.length + 1)] ??= hash;
        delete before[name];
      }
      await take(source, '', false);
      await remove(source);
    }

    if (step.action === 'take' && step.written) {
      const present = await statOf(top);
      if (present?.isDirectory() && step.replace) {
        // The app may have meant to rename the folder, and only renamed the link to it.
        if (kept.inside) await put(top, `${top}.set-aside`, moveOne);
        else for (const name of await disk.readdir(top)) await remove(`${top}/${name}`);
      } else if (present && step.replace) for (const file of groupOf(top)) await remove(file);
      else if (present) result.merged.push(kept.path);

      for (const [below, hash] of Object.entries(published)) known[key + below] ??= hash;
      const deleted = new Set(step.deleted.map((each) => each.slice(kept.path.length)));
      for (const below of deleted.size > 0 ? Object.keys(published) : []) {
        const isDeleted = ['', ...below.split('/').map((_, end, names) => names.slice(0, end + 1).join('/'))].some(
          (each) => deleted.has(each),
        );
        if (isDeleted && (await hashOf(top + below)) === known[key + below]) await remove(top + below);
      }
      await take(step.written, '', step.atStart);
    }

    if (step.action === 'seed') {
      const code = Object.keys(published).filter((below) => new RegExp(job.code, 'i').test(below));
      if (kept.folder && !step.declared && code.length > 0) {
        const parts = await partsWithout(code, top);
        for (const [index, below] of parts.entries())
          if ((await statOf(top + below))?.isDirectory()) parts[index] += '/';
        result.split.push([kept.path, parts.map((below) => kept.path + below)]);
        continue;
      }
      await makeFolder(kept.folder ? top : dirname(top));
      if (job.uid !== undefined && kept.folder && kept.inside)
        await tidyTemporary(`${job.volumes}/${kept.volumeId}/tmp`);
      for (const [below, hash] of Object.entries(published)) {
        const before = known[key + below];
        if (before === hash) continue;
        const present = await hashOf(top + below);
        if (present === before) await put(step.published + below, top + below, copyOne);
        else if (present && present !== hash) result.outranked.push(kept.path + below);
        known[key + below] = hash;
      }
      for (const [name, hash] of step.declared ? [] : Object.entries(known)) {
        const below = name.slice(key.length);
        if (!`${name}/`.startsWith(`${key}/`) || published[below] || new RegExp(job.data, 'i').test(name)) continue;
        if ((await hashOf(top + below)) === hash) await remove(top + below);
        delete known[name];
      }
    }
  }
  return result;
}
