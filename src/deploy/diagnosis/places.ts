import { type SourceFiles, within } from '../../plan/source-files.js';

/** A file of the source. */
export interface Place {
  file: string;
  line?: number;
}

/** `path:1:2`, TypeScript's `path(1,2)`, SWC's `[path:1:2]` and Python's `File "path", line 1`. */
const PLACE = /(?<=^|[\s('"[])([^\s('"[][^\s'"]{0,400}?\.\w{1,6})(?::|\(|", line | \()(\d{1,7})\b/g;
const NOT_THE_APPS = /(^|\/)(node_modules|site-packages|dist-packages)\/|^node:|\/lib\/python[\d.]+\//;

/** Finds the source's files by the paths that tools print, which are absolute, or relative to a service's folder. */
export class Places {
  constructor(
    readonly source: SourceFiles,
    readonly root: string,
  ) {}

  fileOf(printed: string): string | undefined {
    if (NOT_THE_APPS.test(printed)) return undefined;
    const { source, root } = this;
    const path = printed.replace(/^file:\/\//, '');
    if (!path.startsWith('/')) return [within(root, path), within(path)].find((each) => source.has(each));

    const parts = path.split('/');
    for (let start = 1; start < parts.length; start++) {
      const ending = parts.slice(start).join('/');
      const file = [within(root, ending), ending].find((each) => source.has(each));
      if (file) return file;
      // A build's output has other lines than the source file of the same name.
      if (/^(dist|build|out|\.next|\.output)$/.test(parts[start] ?? '') && start >= parts.length - 3) return undefined;
    }
    return undefined;
  }

  /** The places in the source that these lines name, in order. */
  in(lines: string[]): Place[] {
    return lines.flatMap((text) =>
      [...text.matchAll(PLACE)].flatMap(([, printed = '', line]) => {
        const file = this.fileOf(printed);
        return file ? [{ file, line: Number(line) }] : [];
      }),
    );
  }

  /** Of a large file, only the first. */
  async linesOf(file: string): Promise<string[]> {
    return (await this.source.text(file)).split('\n');
  }
}
