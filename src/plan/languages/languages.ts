import { bun } from './bun.js';
import { deno } from './deno.js';
import { dockerfile } from './dockerfile.js';
import { go } from './go.js';
import { java } from './java.js';
import type { Folder, FolderPlan, Language } from './language.js';
import { node } from './node/node.js';
import { php } from './php.js';
import { plainFiles } from './plain-files.js';
import { python } from './python/python.js';
import { ruby } from './ruby.js';
import { rust } from './rust.js';

/** The first that takes a folder decides. A Python script is often a mere helper of an app in another language. */
const BESIDE_NODE: Language[] = [go, rust, java, ruby, php, deno, python];
/** Node takes any folder that has a command, so others go before it. */
const LANGUAGES: Language[] = [dockerfile, ...BESIDE_NODE, bun, node, plainFiles];

export const MANIFESTS = LANGUAGES.flatMap(({ manifests }) => manifests);

export async function planFolder(folder: Folder): Promise<FolderPlan> {
  const plan = (await withoutEngine(folder)) ?? (await firstPlan(LANGUAGES, folder));
  if (!plan) throw new Error('The last language must plan a folder or refuse it');
  const { packages } = folder.settings;
  if (!packages || plan.recipe.type !== 'steps') return plan;
  return {
    ...plan,
    recipe: { ...plan.recipe, packages: [...new Set([...(plan.recipe.packages ?? []), ...packages])] },
  };
}

/** A Dockerfile cannot be built without an engine, but the server beside it may need none. */
async function withoutEngine(folder: Folder): Promise<FolderPlan | undefined> {
  const { runtime, settings, notes } = folder;
  if (runtime !== 'process' || settings.dockerfile !== undefined || settings.image) return undefined;
  if (!(await dockerfile.plan({ ...folder, notes: [] }))) return undefined;
  const found: string[] = [];
  const plan = await firstPlan(BESIDE_NODE, { ...folder, notes: found }).catch(() => undefined);
  if (plan?.role !== 'back') return undefined;
  notes.push('Note: the Dockerfile is not used, since this server runs without a Docker engine.', ...found);
  return plan;
}

async function firstPlan(languages: Language[], folder: Folder): Promise<FolderPlan | undefined> {
  for (const language of languages) {
    const plan = await language.plan(folder);
    if (plan) return plan;
  }
  return undefined;
}
