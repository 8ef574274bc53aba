import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { History } from 'lucide-react';
import type { Publishing } from '../../src/clients/react/index.js';
import type { Deployment } from '../../src/clients/sdk/index.js';
import { DeploymentBadge } from '../projects/status.js';
import { LIVE, useSession } from '../session/session.js';
import { goTo, pathTo } from '../shell/route.js';
import { DataChoice } from '../snapshots/data-choice.js';
import { Empty } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Loaded } from '../ui/loaded.js';
import { Pager, usePaging } from '../ui/pager.js';
import { duration } from '../ui/quantities.js';
import { CancelButton } from './cancel-button.js';
import { Origin, titleOf } from './origin.js';
import { totalTime } from './stages.js';
import { TimesChart } from './times-chart.js';

export function HistoryTab({ name, publishing }: { name: string; publishing: Publishing }) {
  const { client } = useSession();
  const paging = usePaging();
  const { cursor } = paging;
  const page = useQuery({
    ...LIVE,
    queryKey: ['history', name, cursor],
    queryFn: ({ signal }) => client.deployments.list(name, { cursor, limit: 20, signal }),
    placeholderData: keepPreviousData,
  });
  async function rollBack(id: string, snapshotId: string) {
    void (snapshotId ? publishing.restore(snapshotId, { withRelease: true }) : publishing.rollback(id));
    goTo('projects', name);
  }
  return (
    <Loaded query={page}>
      {({ deployments, nextCursor }) => (
        <>
          <TimesChart deployments={deployments} />
          {deployments.length > 0 ? (
            <ol className="list card" aria-label="Deployments">
              {deployments.map((deployment) => (
                <HistoryRow key={deployment.id} deployment={deployment} rollBack={rollBack} />
              ))}
            </ol>
          ) : (
            <Empty icon={<History />} title="No history yet">
              <p>Each publish is listed here, with a way back to it.</p>
            </Empty>
          )}
          <Pager paging={paging} next={nextCursor} />
        </>
      )}
    </Loaded>
  );
}

function HistoryRow({
  deployment,
  rollBack,
}: {
  deployment: Deployment;
  rollBack(id: string, snapshotId: string): Promise<void>;
}) {
  const { id, project, number, finishedAt, restorable, live } = deployment;
  return (
    <li>
      <span className="outcome">
        <DeploymentBadge deployment={deployment} />
      </span>
      <div className="grow what">
        <a className="number" href={pathTo('projects', project, 'history', id)}>
          {titleOf(deployment)}
        </a>
        {finishedAt && <span className="muted"> in {duration(totalTime(deployment))}</span>}
        <p className="muted">
          <Origin deployment={deployment} />
        </p>
      </div>
      <CancelButton deployment={deployment} />
      {restorable && !live && (
        <DialogButton
          label="Roll back"
          title={`Roll back to #${number}?`}
          onSubmit={(fields) => rollBack(id, fields('snapshot'))}
        >
          <p>Its files and variables go live again, with no rebuild. Data in a volume or a database stays as it is.</p>
          <DataChoice deployment={deployment} />
        </DialogButton>
      )}
    </li>
  );
}
