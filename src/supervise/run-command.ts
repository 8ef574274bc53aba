import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from '../contract/release.js';
import type { Warning } from '../contract/warnings.js';
import { attach } from '../data/files/attach.js';
import { collect, freshWrites } from '../data/files/collect.js';
import { withFilesLocked } from '../data/files/lock.js';
import { type Keeping, markOutdated, type Tenant, writersOf } from '../data/files/writers.js';
import { ownerOf } from '../data/volumes.js';
import type { Workdir } from '../runtimes/files/kept-files.js';
import type { Execution } from '../runtimes/runtime.js';

/** Runs a command with its service's kept files, and keeps those that it writes. */
export async function runCommand(
  hosting: Keeping,
  tenant: Tenant,
  execution: Execution & { warn?(warning: Warning): void },
  command: Command | undefined,
) {
  const { name, warn, projectId } = execution;
  const writer = await attach(hosting, tenant, { name, purpose: 'run', warn });
  // What it wrote in a folder that instances use is theirs to hand over.
  const afterwards = async (workdir: Workdir) =>
    workdir.inUse ? undefined : withFilesLocked(hosting.database, projectId, () => collect(hosting, writer, workdir));
  return hosting.runtime.running.run({ ...execution, kept: writer.kept, afterwards }, command);
}

/** A command sees only volumes, so live instances of its folder that have other data are restarted to move it there. */
export async function shareFreshWrites(
  hosting: Keeping,
  { projectId, service, artifact }: Tenant,
  signal: AbortSignal,
) {
  const fresh = await freshWrites(hosting, projectId, (writer) => ownerOf(writer.service) === ownerOf(service));
  const names = fresh
    .filter(({ writer, paths, shared }) => paths.length > 0 && !(shared && writer.artifact === artifact))
    .map(({ writer }) => writer.name);
  await markOutdated(hosting.database, names);
  while (names.length > 0 && (await writersOf(hosting.database, projectId)).some(({ name }) => names.includes(name)))
    await delay(50, undefined, { signal });
}
