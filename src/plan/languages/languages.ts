import { dockerfile } from './dockerfile.js';
import type { Folder, FolderPlan, Language } from './language.js';
import { node } from './node/node.js';
import { plainFiles } from './plain-files.js';

/** The first that takes a folder decides. Node takes any folder that has a command, so others go before it. */
const LANGUAGES: Language[] = [dockerfile, node, plainFiles];

export const MANIFESTS = LANGUAGES.flatMap(({ manifests }) => manifests);

export async function planFolder(folder: Folder): Promise<FolderPlan> {
  for (const language of LANGUAGES) {
    const plan = await language.plan(folder);
    if (plan) return plan;
  }
  throw new Error('The last language must plan a folder or refuse it');
}
