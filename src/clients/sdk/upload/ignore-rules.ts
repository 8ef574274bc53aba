import type { Ignore } from 'ignore';
import { isJunk, isUnwanted } from '../../../files/left-out.js';

export const IGNORE_FILES = ['.gitignore', '.shiponceignore'] as const;
export type IgnoreFile = (typeof IGNORE_FILES)[number];

/** An allow-list such as `!src/**` must not bring secrets back: only a line that names them does. */
const ASKS_FOR_UNWANTED = /^!(.*\/)?(\.env|node_modules)/;

interface Layer {
  /** The folder of the ignore file, with its slash. */
  folder: string;
  patterns: Ignore;
}

type Layers = Record<IgnoreFile | 'asked', Layer[]>;

/** The rules that hold in one folder. A deeper file overrules a shallower, and `.shiponceignore` any `.gitignore`. */
export class IgnoreRules {
  constructor(private readonly layers: Layers = { '.gitignore': [], '.shiponceignore': [], asked: [] }) {}

  /** These rules and those of one more file, which lies in `folder`. */
  async with(folder: string, name: IgnoreFile, text: string): Promise<IgnoreRules> {
    const lines = text.normalize().split(/\r\n?|\n/);
    const layers = { ...this.layers, [name]: [{ folder, patterns: await compile(lines) }, ...this.layers[name]] };
    const asking = name === '.shiponceignore' ? lines.filter((line) => ASKS_FOR_UNWANTED.test(line)) : [];
    if (asking.length > 0) {
      layers.asked = [{ folder, patterns: await compile(asking) }, ...layers.asked];
    }
    return new IgnoreRules(layers);
  }

  /** The rules inside a folder that was let in, perhaps against a weaker rule, which then must not hide its files. */
  async inside(path: string): Promise<IgnoreRules> {
    const overrule = async ({ folder, patterns }: Layer) => {
      const own = path.slice(folder.length);
      if (!patterns.ignores(own)) return { folder, patterns };
      return { folder, patterns: await compile([patterns, `!/${own.replace(/[\\*?[\]]/g, '\\$&')}`]) };
    };
    return new IgnoreRules({
      ...this.layers,
      '.gitignore': await Promise.all(this.layers['.gitignore'].map(overrule)),
      '.shiponceignore': await Promise.all(this.layers['.shiponceignore'].map(overrule)),
    });
  }

  /** Why a child of this folder is left out, if it is. `path` is NFC, and a folder's ends with a slash. */
  verdict(path: string, name: string): 'junk' | 'unwanted' | 'ignored' | undefined {
    if (isJunk(name)) return 'junk';
    if (isUnwanted(name) && ignores(this.layers.asked, path) !== false) return 'unwanted';
    const ignored = ignores(this.layers['.shiponceignore'], path) ?? ignores(this.layers['.gitignore'], path);
    return ignored ? 'ignored' : undefined;
  }

  /** Whether `.shiponceignore` lists a path. Of an env file that it lists, not even the public variables are uploaded. */
  lists(path: string): boolean {
    return ignores(this.layers['.shiponceignore'], path) === true;
  }
}

/** Undefined where no rule speaks of the path. */
function ignores(layers: Layer[], path: string): boolean | undefined {
  for (const { folder, patterns } of layers) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

async function compile(lines: (string | Ignore)[]): Promise<Ignore> {
  const { default: ignore } = await import('ignore');
  return ignore({ ignoreCase: false, allowRelativePaths: true }).add(lines);
}
