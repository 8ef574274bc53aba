import type { Claim } from '../claim/claim.js';
import type { Release, ServerRelease } from '../contract/release.js';
import type { ErrorCode } from '../errors/codes.js';
import { ShiponceError } from '../errors/error.js';
import { excerptOf } from '../logs/buffer.js';
import { labelOf, releaseCommandFailed } from '../runtimes/commands.js';
import type { Work } from '../runtimes/runtime.js';
import type { Hosting } from '../supervise/hosting.js';
import { forgetReplaced, readOutput, ready } from '../supervise/instances.js';
import type { Retirement } from '../supervise/retirement.js';
import { specOf, startHealthy } from '../supervise/start.js';
import { makeWay, wantsOwnPort } from './make-way.js';

const EXPLAINED_BY_OUTPUT: ErrorCode[] = ['build_failed', 'build_timed_out', 'release_command_failed'];

export const workOf = ({ deploymentId, fence, projectId, slug, trust, env }: Claim<Release>): Work => ({
  name: `${deploymentId}-${fence}`,
  projectId,
  title: slug ?? '',
  trust,
  env,
});

export function withLastOutput(error: unknown, claim: Claim<Release>): unknown {
  if (!(error instanceof ShiponceError) || !EXPLAINED_BY_OUTPUT.includes(error.code)) return error;
  return new ShiponceError(error.code, `${error.message}\n\nLast output:\n${claim.lastOutput()}`);
}

/** Starts a server release and promotes it once it answers. If anything fails first, the old instance serves on. */
export async function launch(
  hosting: Hosting,
  retirement: Retirement,
  claim: Claim<Release>,
  release: ServerRelease,
): Promise<void> {
  const { database, runtime } = hosting;
  const spec = specOf(workOf(claim), release);
  const start = () => startHealthy(hosting, spec, claim.slug, claim);
  function replace(reason: string): Promise<void> {
    claim.log(`The app ${reason}, so visitors are held while its instance is replaced.\n`);
    return makeWay(hosting, retirement, claim, release);
  }

  try {
    await register(hosting, claim, spec.name, release);
    if (release.volume) await replace('has a volume');
    // Migrations belong to new code, so a rollback does not run them.
    if (release.releaseCommand && claim.kind === 'publish') {
      claim.log('Running the release command.\n');
      claim.log(`$ ${labelOf(release.releaseCommand)}\n`);
      const { code, exit } = await runtime.running.run(
        { ...spec, log: claim.log, signal: claim.signal },
        release.releaseCommand,
      );
      if (code !== 0) throw releaseCommandFailed(release.releaseCommand, exit);
    }
    claim.log('Starting the app.\n');
    const addresses = await start()
      .catch(async (error) => {
        if (!(await wantsOwnPort(hosting, claim.projectId, error))) throw error;
        await replace('needs the port of its previous version');
        return start();
      })
      .catch(async (error) => {
        throw await withAppOutput(hosting, claim, spec.name, error);
      });
    claim.log('The app answers.\n');
    await claim.promote(release, async (tx) => {
      await forgetReplaced(tx, claim);
      await tx.db
        .updateTable('instances')
        .set(ready(tx, addresses))
        .where('deployment_id', '=', claim.deploymentId)
        .execute();
    });
  } catch (error) {
    // By its own name, and only if the promotion really did not commit.
    const { numDeletedRows } = await database.db
      .deleteFrom('instances')
      .where('deployment_id', '=', claim.deploymentId)
      .where('name', '=', spec.name)
      .where('state', '=', 'starting')
      .executeTakeFirstOrThrow();
    if (numDeletedRows) await runtime.running.stop(spec.name, 1);
    database.announce('instances');
    throw withLastOutput(error, claim);
  }
}

/** The row comes before the instance, or the supervisor would take it for a leftover. */
function register({ runtime }: Hosting, claim: Claim<Release>, name: string, release: ServerRelease): Promise<void> {
  const row = { name, scope: runtime.scope, state: 'starting' } as const;
  return claim.built(release, async ({ db }, project) => {
    await db
      .insertInto('instances')
      .values({ ...row, deployment_id: claim.deploymentId, project_id: project.id })
      .onConflict((conflict) => conflict.column('deployment_id').doUpdateSet(row))
      .execute();
    if (release.volume) await db.updateTable('projects').set({ has_volume: 1 }).where('id', '=', project.id).execute();
  });
}

async function withAppOutput(
  { runtime }: Hosting,
  claim: Claim<Release>,
  name: string,
  error: unknown,
): Promise<unknown> {
  if (!(error instanceof ShiponceError)) return error;
  const output = await readOutput(runtime, name, claim.env);
  claim.log(output);
  return new ShiponceError(
    error.code,
    `${error.message}\n\n${output ? `Last output:\n${excerptOf(output)}` : 'The app printed nothing.'}`,
  );
}
