import { z } from 'zod';
import { nodeVersionOfHosts } from '../../formats/hosts.js';
import type { Wanted } from '../../recipe.js';
import { foldersUpFrom, type SourceFiles, within } from '../../source-files.js';
import { wantedIn } from '../toolchains.js';
import { readPackage } from './package-json.js';

const CODE_NAMES = new Map(Object.entries({ fermium: 14, gallium: 16, hydrogen: 18, iron: 20, jod: 22, krypton: 24 }));
/** These ask for whatever is recent, which the default is. */
const RECENT = /^(lts(\/(\*|-\d))?|node|latest|stable|current|system)$/i;
const runtime = z.object({ name: z.literal('node'), version: z.string() });

/** The Node that an app asks for. Its own folder comes before those above, and a version file before a range. */
export async function wantedNode(files: SourceFiles, folder: string, notes: string[]): Promise<Wanted | undefined> {
  for (const each of foldersUpFrom(folder)) {
    for await (const [from, written] of versionsIn(files, each)) {
      const text = written?.trim();
      if (!text || RECENT.test(text)) continue;
      const wanted = wantedIn(from, String(CODE_NAMES.get(text.toLowerCase().replace(/^lts\//, '')) ?? text));
      if (wanted) return wanted;
      notes.push(`Note: ${from} asks for Node "${text.slice(0, 40)}", which is no version, so it is passed over.`);
    }
  }
  return undefined;
}

async function* versionsIn(files: SourceFiles, folder: string): AsyncIterable<[string, string | undefined]> {
  const inFile = async (name: string, pattern: RegExp): Promise<[string, string | undefined]> => [
    within(folder, name),
    pattern.exec(await files.text(within(folder, name)))?.[1],
  ];
  for (const name of ['.nvmrc', '.node-version']) yield inFile(name, /^[ \t]*([^\s#][^#\r\n]*)/m);
  yield inFile('.tool-versions', /^[ \t]*node(?:js)?[ \t]+([^\s#]+)/m);
  for (const name of ['mise.toml', '.mise.toml']) yield inFile(name, /^[ \t]*node[ \t]*=[ \t]*["']([^"'\n]+)/m);

  const { json } = (await readPackage(files, folder).catch(() => undefined)) ?? {};
  const path = within(folder, 'package.json');
  yield [`volta in ${path}`, json?.volta?.node];
  yield* await nodeVersionOfHosts(files, folder);
  yield [`engines in ${path}`, json?.engines?.node];
  const runtimes = [json?.devEngines?.runtime].flat().map((each) => runtime.safeParse(each).data);
  yield [`devEngines in ${path}`, runtimes.find(Boolean)?.version];
}
