import { rm } from 'node:fs/promises';
import type { ServerRelease } from '../contract/release.js';
import type { Queries } from '../database/database.js';
import { openDatabase } from '../database/open.js';
import { messageOf } from '../errors/error.js';
import { isServerRelease } from '../supervise/in-use.js';
import { type AddItem, ArchiveClosed } from './archive.js';
import { ARTIFACTS } from './format.js';
import type { Subject } from './subject.js';
import { snapshot } from './tables.js';

const MAX_ROUNDS = 20;

/** The item that holds an artifact, or why none does. */
type Copy = { item: string } | { gap: string };

/**
 * Writes a snapshot of the database to `path`, and adds the built apps that it refers to.
 *
 * Retention goes on meanwhile, but it removes only what no row refers to. So a copy is whole if a row still refers to
 * it afterwards. If one is not, the next round takes a new snapshot, and has only the newest apps left to copy.
 */
export async function snapshotWithArtifacts(
  subject: Subject,
  path: string,
  { add, liveOnly }: { add: AddItem; liveOnly?: boolean },
) {
  const copies = new Map<string, Copy>();
  let items = 0;

  async function copy({ artifact, runtime: builtFor, title }: Artifact): Promise<Copy> {
    const runtime = await subject.runtime();
    if (builtFor !== runtime.name) return { gap: `${title} was built for ${builtFor}, and this is ${runtime.name}.` };
    const item = ARTIFACTS + items++;
    try {
      await add(item, await runtime.artifacts.export(artifact));
      return { item };
    } catch (error) {
      if (error instanceof ArchiveClosed) throw error;
      return { gap: `${title} could not be copied: ${messageOf(error)}` };
    }
  }

  for (let round = 0; round < MAX_ROUNDS; round++) {
    await rm(path, { force: true });
    const takenAt = new Date().toISOString();
    await snapshot(subject.database, path);
    const wanted = await artifactsOfSnapshot(path, liveOnly);
    const fresh = [...wanted.values()].filter(({ artifact }) => !copies.has(artifact));
    for (const each of fresh) copies.set(each.artifact, await copy(each));

    const kept = await artifactsOf(subject.database);
    const lost = fresh.filter(({ artifact }) => !kept.has(artifact));
    for (const { artifact } of lost) copies.delete(artifact);
    if (lost.length > 0) continue;

    const artifacts: Record<string, string> = {};
    const gaps: string[] = [];
    for (const [artifact, copied] of copies) {
      if (!wanted.has(artifact)) continue;
      if ('item' in copied) artifacts[copied.item] = artifact;
      else gaps.push(copied.gap);
    }
    return { takenAt, artifacts, gaps };
  }
  throw new Error(
    'Apps are replaced faster than they can be copied. Raise SHIPONCE_KEEP_RELEASES, or try again later.',
  );
}

type Artifact = Pick<ServerRelease, 'artifact' | 'runtime'> & { title: string };

async function artifactsOf({ db }: Queries): Promise<Map<string, Artifact>> {
  const rows = await db
    .selectFrom('deployments')
    .innerJoin('projects', 'projects.id', 'deployments.project_id')
    .select(['name', 'number', 'release_id as release'])
    .where(isServerRelease)
    .execute();
  return new Map(
    rows.map(({ name, number, release }) => {
      const { artifact, runtime } = JSON.parse(release ?? '') as ServerRelease;
      return [artifact, { artifact, runtime, title: `Deployment ${number} of ${name}` }];
    }),
  );
}

async function artifactsOfSnapshot(path: string, liveOnly?: boolean) {
  const copy = await openDatabase(path);
  try {
    if (liveOnly) await dropRollbackTargets(copy);
    return await artifactsOf(copy);
  } finally {
    await copy.close();
  }
}

function dropRollbackTargets({ db }: Queries) {
  return db
    .updateTable('deployments')
    .set({ release_id: null, env: null })
    .where(isServerRelease)
    .where('finished_at', 'is not', null)
    .where('id', 'not in', db.selectFrom('projects').select('live_id').where('live_id', 'is not', null))
    .execute();
}
