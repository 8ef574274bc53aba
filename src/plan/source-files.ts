import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, ShiponceError } from '../errors/error.js';
import type { Manifest } from '../sources/manifest.js';

const MAX_TEXT_BYTES = 256 * 1024;
const MAX_TOTAL_BYTES = 32 * 1024 * 1024;
const MAX_PATH_LENGTH = 1024;

/** Joins paths within a source, whose root is ''. */
export function within(...parts: string[]): string {
  return posix.join('.', ...parts).replace(/^\.\/?$|\/$/, '');
}

export const folderOf = (path: string) => within(posix.dirname(path));
export const relativeTo = (folder: string, path: string) => (folder ? path.slice(folder.length + 1) : path);

/** A source as detection reads it: from the manifest and single blobs, with no checkout. */
export class SourceFiles {
  private folders?: Set<string>;
  private bytesRead = 0;

  constructor(
    readonly digest: string,
    readonly manifest: Manifest,
    private readonly localPath: (hash: string) => Promise<string>,
  ) {}

  /** The path with its links followed. */
  real(path: string): string {
    if (path.length > MAX_PATH_LENGTH) return path;
    let real = '';
    for (const part of path.split('/')) {
      const entry = this.manifest.get(within(real, part));
      real = entry && 'link' in entry ? this.real(within(real, entry.link)) : within(real, part);
    }
    return real;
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

  private blob(path: string) {
    const entry = this.manifest.get(this.real(path));
    return entry && 'hash' in entry ? entry : undefined;
  }

  /** The start of a file. Empty if it is missing. */
  async bytes(path: string, most: number): Promise<Buffer> {
    const blob = this.blob(path);
    if (!blob) return Buffer.alloc(0);
    this.bytesRead += Math.min(blob.size, most);
    if (this.bytesRead > MAX_TOTAL_BYTES)
      throw invalid(path, 'the settings files of this source add up to more than 32 MB');
    return buffer(createReadStream(await this.localPath(blob.hash), { end: most - 1 }));
  }

  /** A file's first 256 KB, without a byte order mark. */
  async text(path: string): Promise<string> {
    return new TextDecoder().decode(await this.bytes(path, MAX_TEXT_BYTES));
  }

  /** The whole text of a file that configures the app. Undefined if it is missing. */
  async settingsText(path: string): Promise<string | undefined> {
    const blob = this.blob(path);
    if (!blob) return undefined;
    if (blob.size > MAX_TEXT_BYTES) throw invalid(path, 'it is larger than 256 KB');
    const content = await this.text(path);
    if (content.includes('\0')) throw invalid(path, 'it is not UTF-8 text. Save it as UTF-8');
    return content;
  }

  /** Such a file, parsed and checked. */
  async parsed<T>(path: string, schema: z.ZodType<T>, parse: (text: string) => unknown = JSON.parse) {
    const content = await this.settingsText(path);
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
