import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { COMPRESSED, type File, forEachInTurns, PAGE, SCRIPT } from '../reading.js';
import type { Tree } from '../tree.js';
import { ANY_USE, contentsOf, FUNCTION, LIKELY_SERVER, OTHER_LANGUAGE, plainName, type Suspicion } from './contents.js';
import { publicFileMatcher } from './public-files.js';
import { importCandidates, referencesOf, resolveAddress } from './references.js';
import type { Use } from './script.js';

/** Folders and files that other hosts run, whatever they hold. */
const HOSTED_CODE = /\/(netlify\/(edge-)?functions|supabase\/functions|cgi-bin)\/|\/_worker\.js(\/|$)/i;
/** Names that suggest a server, but that browser code has too. */
const SERVER_FOLDER = /^.*?\/(api|functions|server|backend|lambda)(?=\/)/i;
const SERVER_ENTRY = /\/(server|_worker)\.\w+$|^\/(app|index|main)\.\w+$/i;
const SAMPLES = /\/(examples?|samples?|snippets?|tutorials?|_?downloads|_sources)\//i;
const DATA = /\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|log)$/i;
const MAX_SERVER_FILES = 500;
const MAX_COMPUTED_ADDRESSES = 1000;
const MAX_MISSING_ADDRESSES = 20_000;
const ADDRESSES_PER_TURN = 1000;

/** What the site's pages, and the scripts that they reach, refer to. */
export interface BrowserSide {
  /** By path in the site: each way in which it is used, with one file that does so. */
  uses: Map<string, Map<Use, string>>;
  /** Addresses with a computed part, as what comes before and after it. */
  computed: { start: string; end: string; use: Use }[];
  interprets: boolean;
}

/**
 * Decides which of a site's files visitors do not get. A file is suspected for its name, content or place, and is then
 * withheld unless the site's own pages show that it is theirs. Only a suspected file causes those pages to be read.
 */
export class Screen {
  readonly #isListed: (path: string) => boolean;
  readonly #serverSide = untilItSucceeds(() => this.#findServerSide());
  readonly browserSide = untilItSucceeds(() => this.#findBrowserSide());

  constructor(
    private readonly tree: Tree,
    publicFiles: string[] = [],
  ) {
    this.#isListed = publicFileMatcher(publicFiles, tree.root);
  }

  /** Why the file is withheld, if it is. A link is judged by its own name and by that of its target. */
  async objection(file: File): Promise<Suspicion | undefined> {
    const paths = [...new Set([file.path, this.tree.realPath(file.path)])];
    if (paths.some((path) => this.#isListed(path.replace(COMPRESSED, '')) || this.#isListed(path))) return undefined;
    for (const path of paths) {
      const suspicion = await this.#suspicion({ ...file, path });
      if (suspicion && !(await this.#isOffered(paths, suspicion))) return suspicion;
    }
    // A source map or a compressed copy gives away its original.
    const original = this.tree.file(file.path.replace(/\.(map|br|gz)$/i, ''));
    return original && original.path !== file.path ? this.objection(original) : undefined;
  }

  async #suspicion(file: File): Promise<Suspicion | undefined> {
    const { path } = file;
    const name = plainName(path);
    const { suspicion, forBrowsers, isModule } = await contentsOf(this.tree.localPath, file);
    const isCode = SCRIPT.test(name) || OTHER_LANGUAGE.test(name);
    if (suspicion?.what === 'server code' && SAMPLES.test(path)) {
      return suspicion === LIKELY_SERVER ? undefined : { ...suspicion, offeredBy: ANY_USE };
    }
    if (suspicion && suspicion !== LIKELY_SERVER) return suspicion;
    if (HOSTED_CODE.test(path) && (isCode || DATA.test(name))) return isCode ? FUNCTION : LIKELY_SERVER;
    if (forBrowsers || !(isCode || DATA.test(name))) return suspicion;

    const folder = this.#serverFolderOf(path);
    if (folder && isCode && folder.lastIndexOf('/') === 0 && (suspicion || isModule || !SCRIPT.test(name))) {
      return /^\/(api|functions)$/i.test(folder) ? FUNCTION : LIKELY_SERVER;
    }
    if (suspicion) return suspicion;
    const { folders, imported } = await this.#serverSide();
    const isInServer = folder !== undefined && folders.has(folder) && (isCode || !/\/api$/i.test(folder));
    return isInServer || imported.has(path) ? LIKELY_SERVER : undefined;
  }

  /** A folder with a page of its own is a part of the site, such as the reference of an API. */
  #serverFolderOf(path: string): string | undefined {
    const folder = SERVER_FOLDER.exec(path)?.[0];
    return folder && !SAMPLES.test(path) && !this.tree.file(`${folder}/index.html`) ? folder : undefined;
  }

  async #isOffered(paths: string[], { offeredBy }: Suspicion): Promise<boolean> {
    if (offeredBy.length === 0) return false;
    const { uses, computed, interprets } = await this.browserSide();
    return paths
      .flatMap((path) => [path, path.replace(COMPRESSED, '')])
      .some((path) => {
        if (offeredBy.some((use) => uses.get(path)?.has(use))) return true;
        const mayBeServer = this.#serverFolderOf(path) !== undefined;
        if (interprets && offeredBy.includes('mention') && /\.(pyc?|rb)$/.test(path) && !mayBeServer) return true;
        // Some frameworks put a folder of their own before the names that an app gives its data.
        const endings = [...path.matchAll(/(?!^)\//g)].map(({ index }) => path.slice(index));
        const isData = offeredBy.includes('mention') && !mayBeServer && !SCRIPT.test(path);
        if (isData && endings.some((ending) => uses.has(ending) && !this.tree.file(ending))) return true;
        return computed.some(({ start, end, use }) => {
          if (!offeredBy.includes(use) || !path.startsWith(start) || !path.endsWith(end)) return false;
          // Either the folder is given, or the whole name of a file that is not a script.
          if (start.length > 1) return !path.slice(start.length, -end.length).includes('/');
          return !mayBeServer && !SCRIPT.test(path) && end.endsWith(posix.basename(path));
        });
      });
  }

  /** The folders that hold a server's code, and the files that such code imports. */
  async #findServerSide() {
    const folders = new Set<string>();
    const imported = new Set<string>();
    const mayBeServer = ({ path }: File) =>
      (SCRIPT.test(path) || OTHER_LANGUAGE.test(path) || path.endsWith('.php')) &&
      (SERVER_ENTRY.test(path) || HOSTED_CODE.test(path) || this.#serverFolderOf(path)) &&
      !/\/(node_modules|_next)\//.test(path);
    const reached: File[] = [];
    await forEachInTurns(this.tree.all().filter(mayBeServer).slice(0, MAX_SERVER_FILES), async (file) => {
      const { suspicion } = await contentsOf(this.tree.localPath, file);
      if (suspicion?.what !== 'server code' || (suspicion === LIKELY_SERVER && SCRIPT.test(file.path))) return;
      folders.add(this.#serverFolderOf(file.path) ?? '');
      reached.push(file);
    });
    for (const file of reached) {
      for (const name of (await contentsOf(this.tree.localPath, file)).imports ?? []) {
        const target = this.#imported(resolveAddress(name, file.path));
        if (!target || imported.has(target.path) || imported.size >= MAX_SERVER_FILES) continue;
        imported.add(target.path);
        reached.push(target);
      }
    }
    return { folders, imported };
  }

  #imported(path: string): File | undefined {
    return this.tree.file(importCandidates(path).find((each) => this.tree.file(each)) ?? path);
  }

  async #findBrowserSide(): Promise<BrowserSide> {
    const side: BrowserSide = { uses: new Map(), computed: [], interprets: false };
    const { folders } = await this.#serverSide();
    const { localPath } = this.tree;
    const seen = new Set<string>();
    let followed = 0;
    let next: { file: File; page: string }[] = [];
    const reach = (file: File, page: string) => {
      if (!seen.has(file.path)) next.push({ file, page });
      seen.add(file.path);
    };

    const follow = async ({ file, page }: { file: File; page: string }) => {
      const { references, interprets } = await referencesOf(localPath, file);
      side.interprets ||= interprets;
      for (const { address, use } of references) {
        if (++followed % ADDRESSES_PER_TURN === 0) await setImmediate();
        // An import is relative to its script, and a fetch to the page.
        const from = use === 'load' ? [file.path, ...(address.startsWith('.') ? [] : [page])] : [page, file.path];
        for (const written of new Set(from.map((each) => resolveAddress(address, each)))) {
          const path = this.tree.file(written) ? written : this.tree.withoutPrefix(written);
          const [start = '', ...rest] = path.split('*');
          const end = rest.at(-1);
          if (end?.includes('.') && !side.uses.get(path)?.has(use) && side.computed.length < MAX_COMPUTED_ADDRESSES)
            side.computed.push({ start, end, use });
          const target = use === 'load' ? this.#imported(path) : this.tree.file(path);
          if (!target && side.uses.size > this.tree.manifest.size + MAX_MISSING_ADDRESSES) continue;
          const uses = side.uses.get(target?.path ?? path) ?? new Map<Use, string>();
          side.uses.set(target?.path ?? path, uses.set(use, uses.get(use) ?? file.path));
          if (!target || /link|download/.test(use) || seen.has(target.path)) continue;
          if (!SCRIPT.test(target.path) && !(/\.(json|toml)$/.test(target.path) && target.size < 65_536)) continue;
          const { suspicion } = await contentsOf(localPath, target);
          if (!suspicion || (suspicion.offeredBy.includes(use) && !SAMPLES.test(target.path))) reach(target, page);
        }
      }
    };
    const followAll = async () => {
      while (next.length > 0) {
        const files = next;
        next = [];
        await forEachInTurns(files, follow);
      }
    };

    const own = this.tree
      .all()
      .filter(({ path }) => !/\/(node_modules\/|\.)/.test(path) && !folders.has(this.#serverFolderOf(path) ?? '/'));
    for (const file of own) if (PAGE.test(file.path)) reach(file, file.path);
    await followAll();
    // Bundlers load some of their chunks by computed names.
    await forEachInTurns(
      own.filter(({ path }) => SCRIPT.test(path) && !seen.has(path)),
      async (file) => (await contentsOf(localPath, file)).forBrowsers && reach(file, '/index.html'),
    );
    await followAll();
    return side;
  }
}

/** Shares one run among all callers. A run that failed, as when the store was away, is tried again. */
function untilItSucceeds<T>(run: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= run().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
