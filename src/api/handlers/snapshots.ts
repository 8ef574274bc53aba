import { restore } from '../../claim/restore.js';
import type { snapshotOperations } from '../../contract/operations/snapshots.js';
import { deleteSnapshot, listSnapshots, requestSnapshot } from '../../data/snapshots/requests.js';
import { findProject } from '../../projects/rows.js';
import { claimRequestOf, type ProjectRequest, projectOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function snapshotHandlers(deps: ApiDeps): Handlers<typeof snapshotOperations> {
  const find = (request: ProjectRequest) => findProject(deps.database, projectOf(request));
  return {
    'snapshots.list': async (request) => listSnapshots(deps, await find(request), request.query),
    'snapshots.take': async (request, { whileOpen }) => ({
      snapshot: await requestSnapshot(deps, await find(request), whileOpen()),
    }),
    'snapshots.remove': async (request, { whileOpen }) =>
      deleteSnapshot(deps, await find(request), request.params.id, whileOpen()),
    restore: (request) => restore(deps.publishing, { ...claimRequestOf(request), ...request.body }),
  };
}
