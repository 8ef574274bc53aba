import type { EnvAnswer, EnvPatch } from '../contract/projects.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import { lockOrCreate } from './create.js';
import type { Projects } from './projects.js';
import { type ProjectRef, readHeld } from './rows.js';

export type Env = Record<string, string>;

/** Well inside what Linux and macOS pass to a new process. */
const MAX_ENV_BYTES = 512 * 1024;

export const openEnv = (keyring: Keyring, sealed: string | null): Env =>
  sealed ? JSON.parse(keyring.open(sealed)) : {};

export function differingNames(keyring: Keyring, first: string | null, second: string | null): string[] {
  const [a, b] = [openEnv(keyring, first), openEnv(keyring, second)];
  return Object.keys({ ...a, ...b })
    .filter((name) => a[name] !== b[name])
    .sort();
}

/** Sorted, so that the same variables always give the same digest. */
const inOrder = (env: EnvPatch) =>
  Object.fromEntries(
    Object.entries(env)
      .filter(([, value]) => value !== null)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );

/** What the next publish runs with, sealed. A preview's own variables lie over those that are set for all previews. */
export async function envOf(
  keyring: Keyring,
  { db }: Queries,
  { env, parent_id }: Pick<ProjectRow, 'env' | 'parent_id'>,
) {
  if (parent_id === null) return env;
  const parent = await db.selectFrom('projects').select('preview_env').where('id', '=', parent_id).executeTakeFirst();
  if (!parent?.preview_env) return env;
  return keyring.seal(JSON.stringify(inOrder({ ...openEnv(keyring, parent.preview_env), ...openEnv(keyring, env) })));
}

/** With `previews`, the variables that all of a project's previews get. */
export interface WhichEnv {
  previews?: boolean;
}

export async function describeEnv(
  keyring: Keyring,
  queries: Queries,
  project: ProjectRow,
  { previews }: WhichEnv = {},
): Promise<EnvAnswer> {
  if (previews) return { names: Object.keys(openEnv(keyring, project.preview_env)), pending: [] };
  const { live } = await readHeld(queries, project);
  return {
    names: Object.keys(openEnv(keyring, project.env)),
    pending: differingNames(keyring, await envOf(keyring, queries, project), live?.env ?? null),
  };
}

/** Sets and removes variables for the publishes that follow, creating the project if need be. */
export async function patchEnv(
  context: Projects,
  ref: ProjectRef,
  patch: EnvPatch,
  which: WhichEnv = {},
): Promise<EnvAnswer> {
  const { database, keyring } = context;
  const limits = await context.limitsOf?.(ref.accountId);
  return database.transaction(async (tx) => {
    const project = await lockOrCreate(tx, ref, limits?.projects);
    const column = which.previews ? 'preview_env' : 'env';
    const json = JSON.stringify(inOrder({ ...openEnv(keyring, project[column]), ...patch }));
    if (Buffer.byteLength(json) > MAX_ENV_BYTES) {
      throw new ShiponceError(
        'invalid_request',
        `A project's env may hold ${MAX_ENV_BYTES / 1024} KB in all. Remove some variables, or publish large values as files.`,
      );
    }
    const change = { [column]: json === '{}' ? null : keyring.seal(json) };
    await tx.db.updateTable('projects').set(change).where('id', '=', project.id).execute();
    return describeEnv(keyring, tx, { ...project, ...change }, which);
  });
}
