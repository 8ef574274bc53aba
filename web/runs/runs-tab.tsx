import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Project, Run, Schedule } from '../../src/clients/sdk/index.js';
import { LIVE, useSession } from '../session/session.js';
import { Card } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Loaded } from '../ui/loaded.js';
import { Pager, usePaging } from '../ui/pager.js';
import { When } from '../ui/when.js';
import { CommandCard } from './command-card.js';
import { RunBadge, RunRow } from './run-row.js';

export function RunsTab({ project }: { project: Project }) {
  const { name } = project;
  const { client } = useSession();
  const [openId, setOpenId] = useState<string>();
  const paging = usePaging();
  const { cursor } = paging;
  const schedules = useQuery({ ...LIVE, queryKey: ['schedules', name], queryFn: () => client.schedules.list(name) });
  const page = useQuery({
    ...LIVE,
    queryKey: ['runs', name, cursor],
    queryFn: ({ signal }) => client.runs.list(name, { cursor, limit: 20, signal }),
    placeholderData: keepPreviousData,
  });
  const toggle = ({ id }: Run) => setOpenId(id === openId ? undefined : id);
  return (
    <div className="stack">
      {!!schedules.data?.length && (
        <Card title="Schedules">
          <ul className="list" aria-label="Schedules">
            {schedules.data.map((schedule) => (
              <ScheduleRow key={schedule.service} project={name} schedule={schedule} onRun={setOpenId} />
            ))}
          </ul>
        </Card>
      )}
      <CommandCard project={project} />
      <Card title="Runs" about="Each run of a schedule, a release command or a one-off command.">
        <Loaded query={page}>
          {({ runs, nextCursor }) => (
            <>
              {runs.length === 0 && <p className="muted">Nothing has run yet.</p>}
              <ol className="list" aria-label="Runs">
                {runs.map((run) => (
                  <RunRow key={run.id} run={run} isOpen={run.id === openId} onToggle={() => toggle(run)} />
                ))}
              </ol>
              <Pager paging={paging} next={nextCursor} />
            </>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function ScheduleRow({ project, schedule, onRun }: { project: string; schedule: Schedule; onRun(id: string): void }) {
  const { client } = useSession();
  const { service, cron, timeZone, nextAt, lastRun } = schedule;
  return (
    <li>
      <div className="grow">
        <strong>{service}</strong> <code>{cron}</code> <span className="muted">{timeZone}</span>
        <p className="muted">
          {nextAt ? (
            <>
              Next run <When time={nextAt} />
            </>
          ) : (
            'In a preview it runs only when you start it.'
          )}
        </p>
      </div>
      {lastRun && <RunBadge run={lastRun} />}
      <DialogButton
        label="Run now"
        title={`Run ${service} now?`}
        onSubmit={async () => onRun((await client.schedules.run(project, service)).id)}
      >
        <p>It runs with the live data, as it does at its own times. Those stay as they are.</p>
      </DialogButton>
    </li>
  );
}
