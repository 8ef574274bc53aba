import { z } from 'zod';
import { type SourceFiles, within } from '../../source-files.js';

const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const texts = z.record(z.string(), text);
/** npm puts up with nonsense in the fields that only inform, so this does too. */
const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
/** People keep comments among their scripts, as arrays under the key "//". */
const scripts = z.record(z.string(), z.string().catch('').pipe(text));

const packageSchema = z.looseObject({
  name: lenient(text),
  version: lenient(text),
  main: lenient(text),
  bin: lenient(z.union([text, texts])),
  config: lenient(z.record(z.string(), z.unknown())),
  engines: lenient(texts),
  volta: lenient(texts),
  devEngines: lenient(z.object({ runtime: z.unknown() })),
  packageManager: text.optional(),
  workspaces: z.union([z.array(text), z.looseObject({ packages: z.array(text).default([]) })]).optional(),
  scripts: scripts.nullish().transform((value) => value ?? {}),
  dependencies: texts.nullish(),
  devDependencies: texts.nullish(),
  optionalDependencies: texts.nullish(),
});

export interface Package {
  /** Relative to the source's root. */
  folder: string;
  json: z.infer<typeof packageSchema>;
  /** Version ranges by name, of every kind of dependency. */
  needs: Map<string, string>;
}

export async function readPackage(files: SourceFiles, folder: string): Promise<Package | undefined> {
  const json = await files.parsed(within(folder, 'package.json'), packageSchema);
  if (!json) return undefined;
  const needs = { ...json.devDependencies, ...json.optionalDependencies, ...json.dependencies };
  return { folder, json, needs: new Map(Object.entries(needs)) };
}

/** Stands in where an app has commands but no package.json. */
export function emptyPackage(folder: string): Package {
  return { folder, json: { scripts: {} }, needs: new Map() };
}

export function scriptOf(pkg: Package, name: string): string | undefined {
  return (Object.hasOwn(pkg.json.scripts, name) && pkg.json.scripts[name]?.trim()) || undefined;
}
