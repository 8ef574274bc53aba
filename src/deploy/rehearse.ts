import { workOf } from '../build/work.js';
import type { Claim } from '../claim/claim.js';
import { boundEnv } from '../data/postgres/binding.js';
import { copyOf, describeLoss, lossesOf } from '../data/postgres/rehearsal.js';
import { readTables } from '../data/postgres/tables.js';
import { ShiponceError } from '../errors/error.js';
import { ServiceLog } from '../logs/service-log.js';
import type { ReleasedService } from '../releases/release.js';
import { labelOf } from '../runtimes/commands.js';
import { type Deployed, specOf } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';

const MOST_LISTED = 20;

/**
 * Runs the release commands on a copy of the project's database, with none of its files, and throws if one fails there
 * or if they would destroy data. It gives the step to take if the real run fails.
 */
export async function rehearse(
  hosting: Hosting,
  claim: Claim<string>,
  { next, live }: { next: Deployed; live?: Deployed },
  toPrepare: ReleasedService[],
): Promise<{ undo?(): Promise<void> }> {
  const { databases, runtime, config } = hosting;
  const { projectId, signal } = claim;
  const services = toPrepare.filter(({ database }) => database);
  if (services.length === 0) return {};
  // A database that has no tables and no app yet needs no copy, as it can be made empty again.
  const isInUse = live?.release.services.some(({ database }) => database);
  if (!isInUse && (await databases.session(projectId, readTables, { signal })).length === 0)
    return { undo: async () => (signal.aborted ? undefined : databases.load(projectId, undefined)) };

  const copy = await copyOf(databases, projectId, config.rehearsalMb, signal);
  async function run(service: ReleasedService): Promise<void> {
    const { releaseCommand: command, database, name } = service;
    if (!command || !database) return;
    const output = new ServiceLog(claim, next.release.services.length > 1 ? [name] : []);
    output.log(`Rehearsing the release command on a copy of the database.\n$ ${labelOf(command)}\n`);
    const work = workOf(claim, `h${services.indexOf(service)}`);
    const spec = specOf(next, { ...service, database: undefined }, work.name);
    const env = { ...boundEnv(spec.env, database, await databases.envOf(projectId, copy)), DATABASE_REHEARSAL: '1' };
    await output.during(async () => {
      const { code, exit } = await runtime.running.run({ ...spec, env, log: output.log, signal }, command);
      if (code === 0) return;
      throw new ShiponceError(
        'release_command_failed',
        `The release command \`${labelOf(command)}\` failed with ${exit} on a copy of the database. The live database is untouched, and the new version was not started.`,
      );
    });
  }

  const losses = await lossesOf(databases, projectId, copy, signal, async () => {
    for (const service of services) await run(service);
  }).finally(copy.discard);

  if (!copy.hasRows) {
    claim.warn({
      code: 'rehearsed_without_rows',
      message: `The database is larger than ${config.rehearsalMb} MB, so the release command was rehearsed without its rows. That finds dropped tables and columns, and not deleted rows. The operator can raise SHIPONCE_REHEARSAL_MB.`,
    });
  }
  if (losses.length === 0) return {};
  const more = losses.length > MOST_LISTED ? [`and ${losses.length - MOST_LISTED} more`] : [];
  const list = [...losses.slice(0, MOST_LISTED).map(describeLoss), ...more].join('; ');
  if (claim.options.allowDataLoss) {
    claim.warn({
      code: 'data_loss_allowed',
      message: `The release command was allowed to ${list}. The snapshot from before this deployment has that data.`,
    });
    return {};
  }
  throw new ShiponceError(
    'data_loss_refused',
    `The release command would ${list}. It ran only on a copy, so the live database is untouched. Correct the migration, or, if that data may go, publish again with allowDataLoss.`,
  );
}
