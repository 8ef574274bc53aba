import { useQuery } from '@tanstack/react-query';
import type { Project } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { Card } from '../ui/card.js';
import { Loaded } from '../ui/loaded.js';
import { DownloadLog } from './download-log.js';
import { LogView, SHOWN_LINES } from './log-view.js';

export function LogsTab({ project: { name, live } }: { project: Project }) {
  const { projects } = useSession().client;
  // Polling holds none of the browser's few connections, and carries on across restarts and republishes.
  const output = useQuery({
    queryKey: ['logs', name, !!live],
    queryFn: ({ signal }) => (live ? projects.logs(name, { lines: SHOWN_LINES, signal }) : ''),
    refetchInterval: 1500,
  });
  const download = output.data && <DownloadLog name={name} read={() => projects.logs(name, { lines: SHOWN_LINES })} />;
  const placeholder = live ? 'No output. A static site has no process, so it has none.' : 'Nothing is live.';
  return (
    <Card title="Runtime logs" about="What the live app prints, with secrets masked." aside={download}>
      <Loaded query={output}>
        {(text) => <LogView tall label="Runtime log" text={text} placeholder={placeholder} />}
      </Loaded>
    </Card>
  );
}
