import { useQuery } from '@tanstack/react-query';
import { Camera } from 'lucide-react';
import type { Publishing } from '../../src/clients/react/index.js';
import type { Snapshot, SnapshotList } from '../../src/clients/sdk/index.js';
import { reasonOf } from '../../src/contract/snapshot-text.js';
import { LIVE, useSession } from '../session/session.js';
import { goTo } from '../shell/route.js';
import { Card, Empty } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Loaded } from '../ui/loaded.js';
import { ErrorNotice, Notice } from '../ui/notice.js';
import { count, size } from '../ui/quantities.js';
import { useAction } from '../ui/use-action.js';
import { When } from '../ui/when.js';

export function SnapshotsTab({ name, publishing }: { name: string; publishing: Publishing }) {
  const { client } = useSession();
  const list = useQuery({
    ...LIVE,
    queryKey: ['snapshots', name],
    queryFn: ({ signal }) => client.snapshots.list(name, { signal }),
  });
  const taking = useAction(() => client.snapshots.take(name));
  const take = (
    <button type="button" disabled={taking.isPending} onClick={() => taking.mutate()}>
      {taking.isPending ? 'Taking…' : 'Take a snapshot'}
    </button>
  );
  return (
    <Loaded query={list}>
      {(answer) => (
        <>
          <Card title="Snapshots" about={usage(answer)} aside={take}>
            <ErrorNotice error={taking.error} />
            {answer.disk.full && (
              <Notice tone="bad">
                The app is stopped, because its data is over the limit. Nothing was deleted. It starts again once you
                remove some, restore a smaller snapshot, or get a higher limit.
              </Notice>
            )}
          </Card>
          {answer.snapshots.length > 0 ? (
            <ol className="list card" aria-label="Snapshots">
              {answer.snapshots.map((snapshot) => (
                <SnapshotRow key={snapshot.id} name={name} snapshot={snapshot} publishing={publishing} />
              ))}
            </ol>
          ) : (
            <Empty icon={<Camera />} title="No snapshots">
              <p>Once the app has files or a database, one is taken before each publish and every day.</p>
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}

function usage({ storedBytes, disk: { bytes, limitBytes } }: SnapshotList): string {
  const own =
    bytes === null ? '' : `The app's data takes ${size(bytes)}${limitBytes ? ` of ${size(limitBytes)}` : ''}. `;
  return `${own}Snapshots take ${size(storedBytes)} of the account's storage.`;
}

function SnapshotRow({ name, snapshot, publishing }: { name: string; snapshot: Snapshot; publishing: Publishing }) {
  const { client, me } = useSession();
  const { id, number, release, createdAt, files, bytes, hasDatabase } = snapshot;
  async function restore(withRelease: boolean) {
    void publishing.restore(id, { withRelease });
    goTo('projects', name);
  }
  return (
    <li>
      <div className="grow">
        <span className="number">Snapshot {number}</span> <span className="muted">{reasonOf(snapshot)}</span>
        <p className="muted">
          <When time={createdAt} /> · {count(files, 'file')}
          {hasDatabase && ' and the database'} · {size(bytes)}
          {release && ` · #${release.number} was live`}
        </p>
      </div>
      <DialogButton
        label="Restore"
        title={`Restore snapshot ${number}?`}
        onSubmit={(fields) => restore(fields('release') !== '')}
      >
        <p>
          The app's data goes back to {new Date(createdAt).toLocaleString()}. A new snapshot keeps today's, so you can
          undo this.
        </p>
        {release?.restorable && release.deploymentId !== publishing.project?.live?.id && (
          <label className="row">
            <input type="checkbox" name="release" /> Also bring back the files and variables of #{release.number}
          </label>
        )}
      </DialogButton>
      {!me.token.project && (
        <DialogButton
          label="Delete"
          danger
          title={`Delete snapshot ${number}?`}
          onSubmit={() => client.snapshots.remove(name, id)}
        >
          <p>It is gone for good. The app's data and the other snapshots stay as they are.</p>
        </DialogButton>
      )}
    </li>
  );
}
