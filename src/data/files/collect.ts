import { isWithin, type Transfer, type Workdir } from '../../runtimes/files/kept-files.js';
import { volumesOf } from '../volumes.js';
import { KeptPaths, volumesFor } from './kept-paths.js';
import { withFilesLocked } from './lock.js';
import { deleteWriter, type Keeping, markOutdated, type Writer, writersOf } from './writers.js';
import { findWritten } from './written.js';

/** How long after its row is written an instance may still be on its way into the runtime. */
const APPEAR_MS = 60_000;

export function workdirsOf({ runtime }: Keeping, { name, projectId, artifact, kept, builtAt }: Writer) {
  return runtime.files.workdirsOf({ name, projectId, artifact, kept, builtAt });
}

/** What a writer has in one place that no volume has. It changes nothing. */
export async function look(keeping: Keeping, writer: Writer, workdir: Workdir, others: Writer[]) {
  const paths = await KeptPaths.read(keeping, writer, workdir);
  const kept = [...paths.all, ...paths.undeclared.map((path) => ({ path, folder: true }))];
  return { paths, ...(await findWritten({ workdir, layout: paths.layout, writer, others, kept })) };
}

/** Moves a writer's data into volumes, or copies it if it still runs. The caller holds the lock. */
export async function collect(keeping: Keeping, writer: Writer, workdir: Workdir): Promise<void> {
  const { database } = keeping;
  const others = (await writersOf(database, writer.projectId)).filter(({ name }) => name !== writer.name);
  const { paths, written, isAllFromStart } = await look(keeping, writer, workdir, others);
  if (paths.isReplicated || written.length + writer.copied.length === 0) return;

  // The rows come before the files. An earlier copy is forgotten first, so that a repeat merges and erases nothing.
  await paths.declare();
  await paths.add(written.map(({ path, folder }) => (folder ? `${path}/` : path)));
  await forgetCopies(keeping, writer.projectId);

  const transfers: Transfer[] = [];
  const gone: string[] = [];
  for (const kept of paths.all) {
    const found = written.find(({ path }) => path === kept.path);
    const wasCopied = writer.copied.includes(kept.path);
    if (!found && !wasCopied) continue;
    const differences = found?.differences ?? [];
    const type = (await workdir.stat(kept.path))?.type;
    // A link that is still one has nothing to give.
    if (type === 'other') continue;
    const replace = wasCopied || (kept.inside !== '' && (await workdir.wasLinked(kept.path)));
    const deleted = differences.filter(({ kind }) => kind === 'deleted').map(({ path }) => path);
    transfers.push({ action: 'take', kept, replace, deleted, atStart: !!found && (await isAllFromStart(found)) });
    if (replace && !type && !kept.folder) gone.push(kept.path);
  }
  if (transfers.length === 0) return;
  const { seeds, merged, setAside } = await workdir.transfer(transfers, paths.seeds);
  await paths.saveSeeds(seeds, null);
  if (setAside.length > 0)
    keeping.logger?.warn(
      { project: writer.projectId, files: setAside },
      'Two instances wrote the same files, and the older copies were set aside',
    );

  if (workdir.inUse) {
    const copied = transfers
      .map(({ kept }) => kept.path)
      .filter((path) => !merged.includes(path) && !writer.kept.some((each) => each.path === path));
    await database.db
      .updateTable('writers')
      .set({ copied: JSON.stringify(copied) })
      .where('name', '=', writer.name)
      .execute();
    return;
  }
  // A published file stays a link to nothing, by which it stays deleted.
  const isPublished = (path: string) =>
    paths.all.some((kept) => kept.path === path && seeds[kept.volumeId]?.[`/${kept.inside}`]);
  await paths.add(
    [],
    gone.filter((path) => !isPublished(path)),
  );

  const rows = await volumesOf(database, writer.projectId);
  const lacksSome = (other: Writer) =>
    transfers.some(
      ({ kept }) =>
        !gone.includes(kept.path) &&
        volumesFor(rows, other).some(({ id }) => id === kept.volumeId) &&
        !other.kept.some(
          ({ volumeId, inside }) => volumeId === kept.volumeId && (!inside || isWithin(kept.inside, inside)),
        ),
    );
  await markOutdated(
    database,
    others.filter(lacksSome).map(({ name }) => name),
  );
}

/** Once anything else has changed a volume, what is there is no longer just one writer's copy. */
export async function forgetCopies({ database }: Keeping, projectId: string): Promise<void> {
  await database.db.updateTable('writers').set({ copied: '[]' }).where('project_id', '=', projectId).execute();
}

/**
 * Collects from the project's instances that have ended, `halted` among them, and deletes their rows. One whose folder
 * another instance still uses waits for that one, if it has data there.
 */
export async function collectEnded(keeping: Keeping, projectId: string, halted?: string): Promise<void> {
  const { database } = keeping;
  const hasEnded = ({ name, isCurrent, readyAt, startedAt }: Writer & { isCurrent: boolean }) =>
    name === halted || (!isCurrent && (readyAt !== null || Date.now() - startedAt > APPEAR_MS));
  const writers = await writersOf(database, projectId);
  for (const writer of writers.filter(hasEnded)) {
    const isHalted = writer.name === halted;
    const workdirs = await workdirsOf(keeping, writer);
    const inUse = workdirs?.some((workdir) => workdir.inUse);
    if (!isHalted && (!workdirs || inUse)) continue;

    let hasData = writer.copied.length > 0;
    for (const workdir of workdirs ?? [])
      hasData ||= (await look(keeping, writer, workdir, writers)).written.length > 0;
    if (!hasData) await deleteWriter(database, writer.name);
    if (!hasData || inUse) continue;
    await withFilesLocked(database, projectId, async () => {
      // Another process may have been first.
      const present = (await writersOf(database, projectId)).find(({ name }) => name === writer.name);
      if (!present) return;
      const again = (await workdirsOf(keeping, present)) ?? [];
      if (again.some((workdir) => workdir.inUse)) return;
      for (const workdir of again) await collect(keeping, present, workdir);
      await deleteWriter(database, writer.name);
    });
  }
}

/** Copies what the project's running instances have written into its volumes, for whoever is about to copy those. */
export async function copyFreshWrites(keeping: Keeping, projectId: string): Promise<void> {
  const { database } = keeping;
  await collectEnded(keeping, projectId);
  if ((await freshWrites(keeping, projectId)).every(({ paths, writer }) => paths.length + writer.copied.length === 0))
    return;
  await withFilesLocked(database, projectId, async () => {
    const seen = new Set<string>();
    for (const writer of await writersOf(database, projectId)) {
      for (const workdir of (await workdirsOf(keeping, writer)) ?? []) {
        const place = `${writer.artifact} ${writer.service.root}`;
        if (!workdir.shared || !seen.has(place)) await collect(keeping, writer, workdir);
        seen.add(place);
      }
    }
  });
}

/** For each of the project's instances, what it has written that is in no volume, named as the app names it. */
export async function freshWrites(
  keeping: Keeping,
  projectId: string,
  chosen = (_: Writer & { isCurrent: boolean }) => true,
) {
  const writers = await writersOf(keeping.database, projectId);
  return Promise.all(
    writers.filter(chosen).map(async (writer) => {
      const workdirs = await workdirsOf(keeping, writer);
      const looks = await Promise.all((workdirs ?? []).map((workdir) => look(keeping, writer, workdir, writers)));
      const found = looks.flatMap(({ paths, written }) => written.map(({ path }) => paths.nameOf(path)));
      const isReplicated = looks.some(({ paths }) => paths.isReplicated);
      return {
        writer,
        paths: isReplicated ? [] : found,
        ofReplicas: isReplicated ? found : [],
        outside: looks.flatMap(({ outside }) => outside),
        unreadable: !workdirs,
        shared: !!workdirs?.some(({ shared }) => shared),
      };
    }),
  );
}
