import { useQuery } from '@tanstack/react-query';
import type { Deployment } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';

/** Offers a rollback the data that its release last had. If that is chosen, the field `snapshot` holds its id. */
export function DataChoice({ deployment: { id, project } }: { deployment: Deployment }) {
  const { client } = useSession();
  const { data } = useQuery({
    queryKey: ['snapshots', project, id],
    queryFn: ({ signal }) => client.snapshots.list(project, { deploymentId: id, signal }),
  });
  const [snapshot] = data?.snapshots ?? [];
  if (!snapshot) return null;
  return (
    <label className="row">
      <input type="checkbox" name="snapshot" value={snapshot.id} /> Also put the data back as it was at{' '}
      {new Date(snapshot.createdAt).toLocaleString()}
    </label>
  );
}
