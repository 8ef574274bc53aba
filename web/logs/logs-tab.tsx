import { useQuery } from '@tanstack/react-query';
import type { Project } from '../../src/clients/sdk/index.js';
import { hasProcess } from '../../src/contract/service-text.js';
import { useSession } from '../session/session.js';
import { goTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { Select } from '../ui/field.js';
import { Loaded } from '../ui/loaded.js';
import { DownloadLog } from './download-log.js';
import { LogView, SHOWN_LINES } from './log-view.js';

export function LogsTab({ project: { name, live, services }, service: asked }: { project: Project; service?: string }) {
  const { projects } = useSession().client;
  const names = services.filter(hasProcess).map((each) => each.name);
  const service = names.find((each) => each === asked);
  // Polling holds none of the browser's few connections, and carries on across restarts and republishes.
  const output = useQuery({
    queryKey: ['logs', name, service, !!live],
    queryFn: ({ signal }) => (live ? projects.logs(name, { service, lines: SHOWN_LINES, signal }) : ''),
    refetchInterval: 1500,
  });
  const download = output.data && (
    <DownloadLog name={name} read={() => projects.logs(name, { service, lines: SHOWN_LINES })} />
  );
  const placeholder = !live
    ? 'Nothing is published here yet.'
    : names.length > 0
      ? 'No output yet.'
      : 'No output. A static site has no process, so it has none.';
  return (
    <Card title="Runtime logs" about="What the live app prints, with secrets masked." aside={download}>
      {names.length > 1 && (
        <div className="row">
          <Select
            label="Service"
            value={service ?? ''}
            onChange={({ target }) => goTo('projects', name, 'logs', ...(target.value ? [target.value] : []))}
            options={[['', 'All services'], ...names.map((each): [string, string] => [each, each])]}
          />
        </div>
      )}
      <Loaded query={output}>
        {(text) => <LogView tall label="Runtime log" text={text} placeholder={placeholder} />}
      </Loaded>
    </Card>
  );
}
