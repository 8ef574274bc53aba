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

export async function describeEnv(keyring: Keyring, queries: Queries, project: ProjectRow): Promise<EnvAnswer> {
  const { live } = await readHeld(queries, project);
  return {
    names: Object.keys(openEnv(keyring, project.env)),
    pending: differingNames(keyring, project.env, live?.env ?? null),
  };
}

/** Sets and removes variables for the publishes that follow, creating the project if need be. */
export async function patchEnv(context: Projects, ref: ProjectRef, patch: EnvPatch): Promise<EnvAnswer> {
  const { database, keyring } = context;
  const limits = await context.limitsOf?.(ref.accountId);
  return database.transaction(async (tx) => {
    const project = await lockOrCreate(tx, ref, limits?.projects);
    // Sorted, so that the same variables always give the same digest.
    const entries = Object.entries({ ...openEnv(keyring, project.env), ...patch })
      .filter(([, value]) => value !== null)
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const json = JSON.stringify(Object.fromEntries(entries));
    if (Buffer.byteLength(json) > MAX_ENV_BYTES) {
      throw new ShiponceError(
        'invalid_request',
        `A project's env may hold ${MAX_ENV_BYTES / 1024} KB in all. Remove some variables, or publish large values as files.`,
      );
    }
    const env = entries.length === 0 ? null : keyring.seal(json);
    await tx.db.updateTable('projects').set({ env }).where('id', '=', project.id).execute();
    return describeEnv(keyring, tx, { ...project, env });
  });
}
