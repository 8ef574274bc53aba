import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import type { runOperations } from '../../contract/operations/runs.js';
import type { Run } from '../../contract/runs.js';
import { type Caller, covers } from '../../identity/caller.js';
import { findProject } from '../../projects/rows.js';
import { toRun } from '../../projects/run-views.js';
import {
  cancelRun,
  listRuns,
  listSchedules,
  locateRun,
  noSuchRun,
  outputOfRun,
  waitForRun,
} from '../../runs/history.js';
import { runNow } from '../../runs/schedules.js';
import { projectOf } from '../claiming.js';
import { runCommand } from '../commands.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

const LONGEST_WAIT_SECONDS = 600;
const CANCEL_WAIT_SECONDS = 10;

/** A one-off command and its output may hold anything of the app's data, so they are for those who may run one. */
const kindsFor = ({ token }: Caller): Run['kind'][] =>
  token.project === null ? ['release', 'schedule', 'command'] : ['release', 'schedule'];

export function runHandlers(deps: ApiDeps): Handlers<typeof runOperations> {
  const { database } = deps;

  /** A run that the caller may not see is answered exactly as one that does not exist. */
  async function visible({ caller, params }: FastifyRequest<{ Params: { id: string } }>) {
    const { row, project } = await locateRun(database, params.id);
    const isOwn = project.account_id === caller.account.id && covers(caller, project.name);
    if (!isOwn || !kindsFor(caller).includes(row.kind)) throw noSuchRun(params.id);
    return { row, project };
  }

  return {
    async 'runs.list'(request) {
      const project = await findProject(database, projectOf(request));
      return listRuns(database, project, { ...request.query, kinds: kindsFor(request.caller) });
    },

    'runs.exec'(request, { whileOpen }) {
      const { input, timeoutSeconds, ...command } = request.body;
      const streams = { input: input ? Readable.from([Buffer.from(input)]) : undefined };
      return runCommand(deps, request, command, { ...streams, timeoutSeconds, clientGone: whileOpen() });
    },

    async 'runs.get'(request, { whileOpen }) {
      const { row, project } = await visible(request);
      const wait = Math.min(request.query.wait, LONGEST_WAIT_SECONDS);
      return { run: toRun(wait > 0 ? await waitForRun(database, row, whileOpen(wait)) : row, project) };
    },

    'runs.output': async (request) => outputOfRun(database, (await visible(request)).row.id),

    async 'runs.cancel'(request, { whileOpen }) {
      const { row, project } = await visible(request);
      await cancelRun(database, row);
      return { run: toRun(await waitForRun(database, row, whileOpen(CANCEL_WAIT_SECONDS)), project) };
    },

    async 'schedules.list'(request) {
      return { schedules: await listSchedules(database, await findProject(database, projectOf(request))) };
    },

    async 'schedules.run'(request) {
      const { project: name, service } = request.params;
      return { run: toRun(await runNow(database, projectOf(request), service, request.caller.token.name), { name }) };
    },
  };
}
