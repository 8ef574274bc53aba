import type { Deployment, Kind } from '../../src/clients/sdk/index.js';
import { When } from '../ui/when.js';

const KINDS: Record<Kind, string> = {
  publish: 'Publish',
  rollback: 'Rollback',
  restore: 'Restore',
  restart: 'Restart',
  rename: 'Rename',
  unpublish: 'Unpublish',
  delete: 'Delete',
};

const CLIENTS = new Map([
  ['cli', 'the CLI'],
  ['agent', 'an agent'],
  ['workspace', 'the workspace'],
]);

export const titleOf = ({ kind, number }: Deployment) => `${KINDS[kind]} #${number}`;

/** When a deployment was started, by whom and from where. */
export function Origin({ deployment: { createdAt, startedBy } }: { deployment: Deployment }) {
  return (
    <>
      <When time={createdAt} />
      {startedBy && ` · ${startedBy.token} from ${CLIENTS.get(startedBy.via) ?? 'the API'} · ${startedBy.address}`}
    </>
  );
}
