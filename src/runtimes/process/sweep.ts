import { existsSync } from 'node:fs';
import { readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { isClaimed } from '../commands.js';
import type { InUse } from '../runtime.js';
import { DAY_MS, discard, type Folders, isOlder, namesIn } from './folders.js';
import { releasePort } from './ports.js';
import { projectOfRecord } from './private-services.js';
import { endTree } from './process-tree.js';

export async function endStrays(folders: Folders, claims: () => Promise<Set<string>>): Promise<void> {
  const work = await namesIn(folders.work);
  if (work.length > 0) await endUnclaimed(folders, work, await claims());
}

async function endUnclaimed(folders: Folders, work: string[], claims: Set<string>): Promise<void> {
  for (const name of work.filter((each) => !isClaimed(claims, each))) {
    await endTree(join(folders.work, name), 0);
    await discard(folders, join(folders.work, name));
  }
}

/** Ends the commands of dead workers, and moves what no row refers to into the trash. */
export async function sweep(folders: Folders, inUse: () => Promise<InUse>): Promise<void> {
  const [work, releases, caches, peers] = await Promise.all([
    namesIn(folders.work),
    namesIn(folders.releases),
    namesIn(folders.caches),
    namesIn(folders.peers),
  ]);
  if (work.length + releases.length + caches.length + peers.length > 0) {
    const used = await inUse();
    await endUnclaimed(folders, work, used.work);
    for (const name of releases) {
      if (!used.artifacts.has(name) && !isClaimed(used.work, name))
        await discard(folders, join(folders.releases, name));
    }
    for (const id of caches) if (!used.projectIds.has(id)) await discard(folders, join(folders.caches, id));
    for (const record of peers.filter((each) => !used.projectIds.has(projectOfRecord(each)))) {
      const port = await readlink(join(folders.peers, record)).catch(ifAbsent);
      await rm(join(folders.peers, record), { force: true });
      if (port) await releasePort(folders, record, port);
    }
  }

  for (const name of await namesIn(folders.snapshots)) {
    if (await isOlder(join(folders.snapshots, name), DAY_MS)) await discard(folders, join(folders.snapshots, name));
  }
  for (const port of await namesIn(folders.ports)) {
    const name = await readlink(join(folders.ports, port)).catch(ifAbsent);
    if (!name || existsSync(join(folders.instances, name))) continue;
    if ((await readlink(join(folders.peers, name)).catch(ifAbsent)) === port) continue;
    // A port is reserved a moment before its instance appears.
    if (await isOlder(join(folders.ports, port), 60_000)) await releasePort(folders, name, port);
  }
}
