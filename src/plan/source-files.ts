import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, ShiponceError } from '../errors/error.js';
import { followLinks, type Manifest } from '../sources/manifest.js';

const MAX_TEXT_BYTES = 256 * 1024;
const MAX_TOTAL_BYTES = 32 * 1024 * 1024;
const MAX_CODE_FILES = 3000;
const MAX_PATH_LENGTH = 1024;

/** Joins paths within a source, whose root is ''. */
export function within(...parts: string[]): string {
  return posix.join('.', ...parts).replace(/^\.\/?$|\/$/, '');
}

export const folderOf = (path: string) => within(posix.dirname(path));
/** A folder and those above it, ending with the source's root. */
export const foldersUpFrom = (folder: string): string[] =>
  folder === '' ? [''] : [folder, ...foldersUpFrom(folderOf(folder))];
/** Whether a path is this folder or lies in it. */
export const isIn = (folder: string, path: string) => folder === '' || path === folder || path.startsWith(`${folder}/`);
export const nameOf = (path: string) => posix.basename(path);
/** A folder as messages name it. */
export const shown = (folder: string) => (folder ? `${folder}/` : 'the top folder');
export const relativeTo = (folder: string, path: string) => (folder ? path.slice(folder.length + 1) : path);

/** A source as detection reads it: from the manifest and single blobs, with no checkout. */
export class SourceFiles {
  private folders?: Set<string>;
  /** Shared with the views that `without` makes, so that each file is read and counted once. */
  private read = { settingsBytes: 0, codeBytes: 0, texts: new Map<string, Promise<string>>() };

  constructor(
    readonly digest: string,
    readonly manifest: Manifest,
    readonly localPath: (hash: string) => Promise<string>,
  ) {}

  /** The path with its links followed. */
  real(path: string): string {
    return path.length > MAX_PATH_LENGTH ? path : within(followLinks(this.manifest, within(path)));
  }

  has(path: string): boolean {
    return this.manifest.has(this.real(path));
  }

  hasFolder(path: string): boolean {
    if (!this.folders) {
      this.folders = new Set(['']);
      for (const file of this.manifest.keys()) {
        for (let folder = folderOf(file); !this.folders.has(folder); folder = folderOf(folder))
          this.folders.add(folder);
      }
    }
    return this.folders.has(this.real(path));
  }

  below(folder: string): string[] {
    const real = this.real(folder);
    return [...this.manifest.keys()].filter((path) => real === '' || path.startsWith(`${real}/`));
  }

  /** The files and folders that are directly in a folder. */
  children(folder: string): string[] {
    const depth = folder ? this.real(folder).split('/').length + 1 : 1;
    return [...new Set(this.below(folder).map((path) => path.split('/', depth).join('/')))];
  }

  /** The same source, with these folders hidden. */
  without(folders: string[]): SourceFiles {
    if (folders.length === 0) return this;
    const kept = [...this.manifest].filter(([path]) => !folders.some((folder) => isIn(folder, path)));
    const view = new SourceFiles(this.digest, new Map(kept), this.localPath);
    view.read = this.read;
    return view;
  }

  private blob(path: string) {
    const entry = this.manifest.get(this.real(path));
    return entry && 'hash' in entry ? entry : undefined;
  }

  /** The start of a file. Empty if it is missing. */
  async bytes(path: string, most: number): Promise<Buffer> {
    const blob = this.blob(path);
    if (!blob) return Buffer.alloc(0);
    this.read.settingsBytes += Math.min(blob.size, most);
    if (this.read.settingsBytes > MAX_TOTAL_BYTES)
      throw invalid(path, 'the settings files of this source add up to more than 32 MB');
    return buffer(createReadStream(await this.localPath(blob.hash), { end: most - 1 }));
  }

  /** A file's first 256 KB, without a byte order mark. */
  async text(path: string): Promise<string> {
    const blob = this.blob(path);
    if (!blob) return '';
    return this.once(`${blob.hash} start`, () => this.bytes(path, MAX_TEXT_BYTES));
  }

  /** The whole texts of these files by path, to search them. Undefined if there is too much to read. */
  async code(paths: string[]): Promise<Map<string, string> | undefined> {
    const blobs = paths.flatMap((path) => {
      const blob = this.blob(path);
      return blob ? [{ path, ...blob }] : [];
    });
    const added = blobs.reduce((sum, { hash, size }) => sum + (this.read.texts.has(hash) ? 0 : size), 0);
    if (blobs.length > MAX_CODE_FILES || this.read.codeBytes + added > MAX_TOTAL_BYTES) return undefined;
    this.read.codeBytes += added;
    const texts = new Map<string, string>();
    for (const { path, hash } of blobs) {
      texts.set(path, await this.once(hash, async () => readFile(await this.localPath(hash))));
    }
    return texts;
  }

  private once(key: string, read: () => Promise<Buffer>): Promise<string> {
    const text = this.read.texts.get(key) ?? read().then((bytes) => new TextDecoder().decode(bytes));
    this.read.texts.set(key, text);
    return text;
  }

  /** The whole text of a file that configures the app. Undefined if it is missing. */
  async settingsText(path: string, most = MAX_TEXT_BYTES): Promise<string | undefined> {
    const blob = this.blob(path);
    if (!blob) return undefined;
    if (blob.size > most) throw invalid(path, `it is larger than ${most / 1024} KB`);
    const content = await (blob.size > MAX_TEXT_BYTES
      ? this.once(blob.hash, () => this.bytes(path, most))
      : this.text(path));
    if (content.includes('\0')) throw invalid(path, 'it is not UTF-8 text. Save it as UTF-8');
    return content;
  }

  /** Such a file, parsed and checked. */
  async parsed<T>(path: string, schema: z.ZodType<T>, parse: (text: string) => unknown = JSON.parse, most?: number) {
    const content = await this.settingsText(path, most);
    if (content === undefined) return undefined;
    let value: unknown;
    try {
      value = parse(content);
    } catch (error) {
      throw invalid(path, messageOf(error));
    }
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const issues = result.error.issues.slice(0, 5);
    throw invalid(
      path,
      issues.map((each) => `${z.core.toDotPath(each.path) || 'the file'}: ${each.message}`).join('; '),
    );
  }
}

export function invalid(path: string, reason: string): ShiponceError {
  return new ShiponceError(
    'invalid_settings',
    `${path} is not valid: ${reason.slice(0, 1000).replace(/\s+/g, ' ')}. Fix it and publish again.`,
  );
}
