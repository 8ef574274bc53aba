import { setTimeout as delay } from 'node:timers/promises';
import { sha256 } from '../../files/hash-file.js';
import { type ProcessEntry, processTable } from './process-table.js';

const MARK = 'PROCESS_TREE_ID';

/**
 * The variable that all processes of a build or instance inherit, made from its folder. It finds them after they
 * have left their parent and group, and after a restart, when a recorded process id may be another program's.
 */
export function markOf(folder: string): { [MARK]: string } {
  return { [MARK]: sha256(folder).slice(0, 32) };
}

/** The marked processes, with their groups and descendants, which may have cleared their environment. */
export async function treeOf(folder: string, table = processTable): Promise<ProcessEntry[]> {
  const all = await table.list(`${MARK}=${markOf(folder)[MARK]}`);
  const tree = new Set(all.filter(({ marked }) => marked));
  for (const member of tree) {
    for (const other of all) if (other.parent === member.pid || other.group === member.group) tree.add(other);
  }
  return [...tree];
}

/** Sends a signal to process groups, which may have ended meanwhile. */
export function signalGroups(groups: number[], signal: NodeJS.Signals): void {
  for (const group of new Set(groups)) {
    try {
      process.kill(-group, signal);
    } catch (error) {
      if (!['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}

export const groupsOf = (tree: ProcessEntry[]) => tree.map(({ group }) => group);

/** SIGTERM to a whole tree, and SIGKILL to what is left of it after the grace. */
export async function endTree(folder: string, graceSeconds: number): Promise<void> {
  let tree = await treeOf(folder);
  if (tree.length === 0) return;
  if (graceSeconds > 0) {
    signalGroups(groupsOf(tree), 'SIGTERM');
    const survivors = await waitForEnd(tree, graceSeconds);
    tree = [...survivors, ...(await treeOf(folder))];
  }
  // A process can start another group between the listing and the signal. One stuck in the kernel is given up on.
  for (let round = 0; tree.length > 0 && round < 5; round++) {
    signalGroups(groupsOf(tree), 'SIGKILL');
    await waitForEnd(tree, 2);
    tree = await treeOf(folder);
  }
}

/** Gives those that still live when the time is up. */
async function waitForEnd(tree: ProcessEntry[], seconds: number): Promise<ProcessEntry[]> {
  const deadline = performance.now() + seconds * 1000;
  let living = tree;
  for (let pause = 2; living.length > 0 && performance.now() < deadline; pause = Math.min(pause * 1.5, 100)) {
    await delay(pause);
    const identities = await Promise.all(living.map(({ pid }) => processTable.identify(pid)));
    living = living.filter((_, index) => identities[index]);
  }
  return living;
}
