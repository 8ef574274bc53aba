import type { Command, Trust } from '../contract/release.js';
import type { CommandRequest } from '../contract/runs.js';
import { ownerOf } from '../data/volumes.js';
import { newId } from '../database/ids.js';
import { ShiponceError } from '../errors/error.js';
import { shellWord } from '../files/shell-word.js';
import { lockExisting, type ProjectRef } from '../projects/rows.js';
import type { ReleasedService } from '../releases/release.js';
import { readDeployed } from '../supervise/deployed.js';
import type { RunDeps } from './deps.js';
import { insertRun } from './rows.js';
import { isAtLimit, isBarred, leasedStart, type Started } from './start.js';

export interface Asker extends ProjectRef {
  trust: Trust;
  tokenName: string;
}

/** Records the start of a one-off command in the live release, or refuses it. The caller must then `execute` it. */
export async function startCommand(deps: RunDeps, asker: Asker, request: CommandRequest): Promise<Started> {
  const { database, publishing } = deps;
  const limit = (await publishing.limitsOf?.(asker.accountId))?.parallelRuns;
  return database.transaction(async (tx) => {
    const project = await lockExisting(tx, asker);
    const live = await readDeployed(tx, publishing.keyring, project.live_id);
    if (!live)
      throw new ShiponceError('not_live', `"${project.name}" has no live app to run a command in. Publish it first.`);
    const service = chooseService(live.release.services, request.service);
    if (await isBarred(tx, project, service)) {
      throw new ShiponceError(
        'data_in_use',
        `Deployment ${project.claim_id} has the data of "${service.name}" to itself. Run the command when it has ended.`,
        { deploymentId: project.claim_id },
      );
    }
    if (await isAtLimit(tx, project.account_id, limit)) {
      throw new ShiponceError(
        'too_many_runs',
        `This account may have ${limit} run${limit === 1 ? '' : 's'} at once. Wait for one to end, or cancel one.`,
      );
    }

    // The command is the asker's code and the files are the publisher's, so it is trusted only as far as both are.
    const trust = asker.trust === 'admin-token' ? live.trust : asker.trust;
    const id = newId('x');
    const { started, columns } = leasedStart(
      tx,
      deps,
      id,
      { ...live, trust },
      service,
      commandIn(service, request.command),
    );
    await insertRun(tx, { ...columns, id, project_id: project.id, kind: 'command', started_by: asker.tokenName });
    return started;
  });
}

const PREFERRED: ReleasedService['type'][][] = [['web'], ['worker', 'schedule'], ['private']];

/** With no name: the app's server, else its worker or schedule. It does not guess between services that differ. */
export function chooseService(services: ReleasedService[], name: string | undefined): ReleasedService {
  const runnable = services.filter(({ site }) => !site);
  const likely =
    name === undefined
      ? PREFERRED.map((types) => runnable.filter(({ type }) => types.includes(type))).find(({ length }) => length > 0)
      : runnable.filter((service) => service.name === name);
  const placeOf = (service: ReleasedService) => JSON.stringify([service.artifact.id, ownerOf(service)]);
  if (likely?.[0] && new Set(likely.map(placeOf)).size === 1) return likely[0];

  const next = `Name one of these as the service: ${runnable.map((service) => service.name).join(', ')}.`;
  const refusal = (message: string) => new ShiponceError('service_needed', message);
  if (runnable.length === 0) throw refusal('This app is only static files, so there is nowhere to run a command.');
  if (name === undefined) throw refusal(`This app has several services that could run the command. ${next}`);
  const isSite = services.some((service) => service.name === name);
  throw refusal(`${isSite ? `"${name}" is only static files` : `The live release has no service "${name}"`}. ${next}`);
}

/** The words as a command with the folder, `PATH` and variables that the service starts with. */
export function commandIn({ launcher, start }: Pick<ReleasedService, 'launcher' | 'start'>, words: string[]): Command {
  const { argv, cwd, env } = launcher ?? launcherFrom(start);
  const label = words.map(shellWord).join(' ');
  return { argv: [...argv, ...words], cwd, env, label };
}

/** Releases of earlier versions have no launcher. A Node app's start script sets its `PATH` in the first line. */
function launcherFrom(start: Command | undefined): Command {
  const [setUp] = start?.argv[2]?.match(/^export PATH=.*\n/) ?? [];
  return { argv: setUp ? ['sh', '-c', `${setUp}exec "$@"`, 'sh'] : [], cwd: start?.cwd ?? '', env: start?.env };
}
