import type { ReactNode } from 'react';
import type { Deployment } from '../../src/clients/sdk/index.js';
import { placeOf } from '../../src/contract/failure-text.js';
import { AllowDataLoss } from '../database/allow-data-loss.js';
import { DownloadLog } from '../logs/download-log.js';
import { LogView } from '../logs/log-view.js';
import { DeploymentBadge } from '../projects/status.js';
import { useSession } from '../session/session.js';
import { Card } from '../ui/card.js';
import { Notice } from '../ui/notice.js';
import { SiteLink } from '../ui/site-link.js';
import { CancelButton } from './cancel-button.js';
import { Origin, titleOf } from './origin.js';
import { Stages } from './stages.js';
import { Warnings } from './warnings.js';

interface DeploymentCardProps {
  deployment: Deployment;
  log: string;
  message?: string;
  /** What visitors see in spite of a failure. */
  stillLive?: Deployment | null;
  children?: ReactNode;
}

export function DeploymentCard({ deployment, log, message, stillLive, children }: DeploymentCardProps) {
  const { client } = useSession();
  const { id, project, number, error, finishedAt, live, url, status } = deployment;
  const aside = (
    <div className="row">
      <DeploymentBadge deployment={deployment} />
      <CancelButton deployment={deployment} />
    </div>
  );
  return (
    <Card title={titleOf(deployment)} about={<Origin deployment={deployment} />} aside={aside}>
      <Stages deployment={deployment} />
      {children}
      {status === 'failed' && error && <Failure error={error} stillLive={stillLive} />}
      <AllowDataLoss deployment={deployment} />
      {status !== 'failed' && message && (
        <Notice tone={status === 'succeeded' ? 'good' : finishedAt ? 'quiet' : 'busy'}>
          {message} {finishedAt && live && url && <SiteLink url={url} />}
        </Notice>
      )}
      <Warnings deployment={deployment} />
      <LogView key={id} label="Build log" text={log} placeholder={finishedAt ? 'No output.' : 'Waiting for output…'} />
      {log && (
        <div className="row end">
          <DownloadLog name={`${project}-${number}`} read={() => client.deployments.logs(id)} />
        </div>
      )}
    </Card>
  );
}

function Failure({ error, stillLive }: { error: NonNullable<Deployment['error']>; stillLive?: Deployment | null }) {
  const [cause, ...output] = error.message.split('\n');
  return (
    <Notice tone="bad">
      <strong>Failed while {error.stage}.</strong> {stillLive && `Visitors still see #${stillLive.number}.`}
      <p>{cause}</p>
      {error.file && (
        <p>
          <strong>Where:</strong> <code>{placeOf(error)}</code>
        </p>
      )}
      {error.fix && (
        <p>
          <strong>Fix:</strong> {error.fix}
        </p>
      )}
      {output.length > 0 && <pre>{output.join('\n').trim()}</pre>}
    </Notice>
  );
}
