import type { Warning } from '../../contract/warnings.js';
import { sha256 } from '../../files/hash-file.js';
import type { Transfer } from '../../runtimes/files/kept-files.js';
import { collectEnded, forgetCopies } from './collect.js';
import { KeptPaths } from './kept-paths.js';
import { withFilesLocked } from './lock.js';
import { FILE_CLOCK_MS, insertWriter, type Keeping, type Tenant, type Writer } from './writers.js';

export const listed = (paths: string[]) =>
  paths.slice(0, 5).join(', ') + (paths.length > 5 ? ` and ${paths.length - 5} more` : '');

/**
 * Makes a service's volumes ready for an instance or a run of it, with all that ended instances wrote and with the
 * release's own files. An instance gets its row.
 */
export async function attach(
  keeping: Keeping,
  tenant: Tenant,
  { name, purpose, warn }: { name: string; purpose: 'instance' | 'run'; warn?(warning: Warning): void },
): Promise<Writer> {
  const { database } = keeping;
  await collectEnded(keeping, tenant.projectId);
  return withFilesLocked(database, tenant.projectId, async () => {
    const paths = await KeptPaths.read(keeping, tenant);
    await paths.declare();
    const outranked = paths.all.length > 0 ? await seed(keeping, tenant, paths) : [];
    if (outranked.length > 0) {
      warn?.({
        code: 'app_files_kept',
        message: `The app has its own copy of ${listed(outranked.map(paths.nameOf))}, which was kept in place of the published one. To use the published one, publish it under another name and copy it over with \`shiponce run\`.`,
      });
    }
    const kept = paths.all;
    const startedAt = Date.now();
    // All that a run writes counts, as if it had been ready from its start.
    const writer = {
      ...tenant,
      name,
      kept,
      copied: [],
      startedAt,
      readyAt: purpose === 'run' ? startedAt - FILE_CLOCK_MS : null,
    };
    if (purpose === 'instance') await insertWriter(database, writer);
    return writer;
  });
}

/** Brings the artifact's files into the volumes, unless that was done last. Returns those that the app's outranked. */
async function seed(keeping: Keeping, tenant: Tenant, paths: KeptPaths): Promise<string[]> {
  await forgetCopies(keeping, tenant.projectId);
  const outranked: string[] = [];
  for (;;) {
    const stamp = sha256(JSON.stringify([tenant.artifact, paths.all, paths.covered]));
    if (paths.rows.every(({ seeded_for }) => seeded_for === stamp)) return outranked;
    const { covered } = paths;
    const transfers: Transfer[] = [
      ...covered.map((move) => ({ action: 'move' as const, ...move })),
      ...paths.all.map((kept) => ({ action: 'seed' as const, kept, declared: !kept.inside || !kept.folder })),
    ];
    const result = await keeping.runtime.files.seed(tenant, transfers, paths.seeds);
    await paths.saveSeeds(result.seeds, stamp);
    outranked.push(...result.outranked);
    await paths.add(
      [],
      covered.map(({ from }) => from.path),
    );
    for (const [folder, parts] of result.split) await paths.add(parts, [folder]);
    if (paths.all.length === 0) return outranked;
  }
}
