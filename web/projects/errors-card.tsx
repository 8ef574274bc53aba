import { useQuery } from '@tanstack/react-query';
import type { FailedRequest, Project } from '../../src/clients/sdk/index.js';
import { LogView } from '../logs/log-view.js';
import { useSession } from '../session/session.js';
import { pathTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { Loaded } from '../ui/loaded.js';
import { Badge, Notice } from '../ui/notice.js';
import { When } from '../ui/when.js';

/** Shown above a project's other tabs while its live version has had trouble lately. */
export function IncidentNotice({ project: { name, incidents } }: { project: Project }) {
  const [latest] = incidents;
  return (
    latest && (
      <Notice tone="bad">
        {latest.message} Last seen <When time={latest.lastAt} />.{' '}
        <a href={pathTo('projects', name, 'services')}>See the errors</a>
      </Notice>
    )
  );
}

export function ErrorsCard({ project: { name, live } }: { project: Project }) {
  const { projects } = useSession().client;
  const errors = useQuery({
    queryKey: ['errors', name],
    queryFn: ({ signal }) => projects.errors(name, { signal }),
    refetchInterval: 3000,
  });
  return (
    <Card title="Recent errors" about="Crashes, and requests that got a 5xx status.">
      <Loaded query={errors}>
        {({ incidents, requests }) => (
          <>
            {incidents.length + requests.length === 0 && <p className="muted">None.</p>}
            {requests.length > 0 && <Requests requests={requests} />}
            {incidents.map(({ id, deploymentId, message, lastAt, output }, index) => (
              <details key={id} open={index === 0 && deploymentId === live?.id}>
                <summary>
                  {message}{' '}
                  <span className="muted">
                    <When time={lastAt} />
                    {deploymentId !== live?.id && ', in an earlier deployment'}
                  </span>
                </summary>
                <LogView label={message} text={output} placeholder="No output." />
              </details>
            ))}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Requests({ requests }: { requests: FailedRequest[] }) {
  return (
    <ul className="list" aria-label="Failed requests">
      {requests.map(({ service, method, path, status, count, lastAt }) => (
        <li key={`${service} ${method} ${path} ${status}`}>
          <Badge tone="bad">{status}</Badge>
          <code className="grow">
            {method} {path}
          </code>
          <span className="muted">
            {service} · {count === 1 ? 'once' : `${count} times`} · <When time={lastAt} />
          </span>
        </li>
      ))}
    </ul>
  );
}
