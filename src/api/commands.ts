import type { CommandRequest } from '../contract/runs.js';
import { ShiponceError } from '../errors/error.js';
import { toRun } from '../projects/run-views.js';
import { startCommand } from '../runs/command.js';
import { type Attendance, execute, SERVER_STOPPED } from '../runs/execute.js';
import { readRun, type Stop } from '../runs/rows.js';
import { type ProjectRequest, projectOf, trustOf } from './claiming.js';
import type { ApiDeps } from './deps.js';

const CLIENT_GONE: Stop = { status: 'cancelled', reason: 'The client that started it went away.' };

interface Client extends Omit<Attendance, 'stops'> {
  clientGone: AbortSignal;
  onStart?(id: string): void;
}

/** Runs a one-off command in this process, which has the client's connection, and so needs no other to relay it. */
export async function runCommand(deps: ApiDeps, request: ProjectRequest, command: CommandRequest, client: Client) {
  const { clientGone, onStart, ...attendance } = client;
  const { caller, server, params } = request;
  const asker = { ...projectOf(request), trust: trustOf(caller), tokenName: caller.token.name };
  const started = await startCommand(deps, asker, command);
  onStart?.(started.id);
  const { ending, error } = await execute(deps, started, {
    ...attendance,
    stops: [
      [server.closing, SERVER_STOPPED],
      [clientGone, CLIENT_GONE],
    ],
  });
  if (error instanceof ShiponceError) throw new ShiponceError(error.code, ending.reason ?? '');
  const row = await readRun(deps.database, started.id);
  if (!row?.finished_at) {
    throw new ShiponceError(
      'unavailable',
      `The command has ended (${ending.status}), but the database did not record that. Check its effect before repeating it.`,
    );
  }
  return { run: toRun(row, { name: params.project }), output: ending.output ?? '' };
}
