import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Run } from '../../src/clients/sdk/index.js';
import { LogView, SHOWN_LINES } from '../logs/log-view.js';
import { LIVE, useSession } from '../session/session.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Loaded } from '../ui/loaded.js';
import { Badge, type Tone } from '../ui/notice.js';
import { duration } from '../ui/quantities.js';
import { When } from '../ui/when.js';

const STATUSES: Record<Run['status'], [Tone, string]> = {
  queued: ['busy', 'Queued'],
  running: ['busy', 'Running'],
  succeeded: ['good', 'Succeeded'],
  failed: ['bad', 'Failed'],
  cancelled: ['quiet', 'Cancelled'],
  skipped: ['warn', 'Skipped'],
};
const KINDS: Record<Run['kind'], string> = { release: 'Release command', schedule: 'Schedule', command: 'Command' };

export function RunBadge({ run }: { run: Run }) {
  const [tone, label] = STATUSES[run.status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function RunRow({ run, isOpen, onToggle }: { run: Run; isOpen: boolean; onToggle(): void }) {
  const { client } = useSession();
  const { id, number, service, kind, command, reason, startedBy, createdAt, startedAt, finishedAt } = run;
  return (
    <li>
      <span className="outcome">
        <RunBadge run={run} />
      </span>
      <div className="grow what">
        <strong>
          #{number} {service}
        </strong>{' '}
        {command && <code>{command.length > 80 ? `${command.slice(0, 80)}…` : command}</code>}
        <p className="muted">
          {KINDS[kind]}, <When time={startedAt ?? createdAt} />
          {startedBy && `, by ${startedBy}`}
          {startedAt && finishedAt && `, took ${duration(Date.parse(finishedAt) - Date.parse(startedAt))}`}. {reason}
        </p>
      </div>
      {!finishedAt && (
        <DialogButton
          label="Cancel"
          danger
          title={`Cancel run #${number}?`}
          submit="Cancel it"
          onSubmit={() => client.runs.cancel(id)}
        >
          <p>The command is ended where it stands. What it has changed so far stays changed.</p>
        </DialogButton>
      )}
      {startedAt && (
        <button type="button" aria-expanded={isOpen} onClick={onToggle}>
          Output
        </button>
      )}
      {isOpen && startedAt && <KeptOutput run={run} />}
    </li>
  );
}

function KeptOutput({ run }: { run: Run }) {
  const { client } = useSession();
  const output = useQuery({
    ...(!run.finishedAt && LIVE),
    queryKey: ['run-output', run.id, run.finishedAt],
    queryFn: ({ signal }) => client.runs.output(run.id, { signal }),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="stack">
      <Loaded query={output}>{(text) => <RunOutput run={run} text={text} />}</Loaded>
    </div>
  );
}

export function RunOutput({ run, text }: { run: Run; text: string }) {
  return (
    <>
      <LogView
        label={`Output of run #${run.number}`}
        text={text}
        placeholder={run.finishedAt ? 'No output was kept.' : 'No output yet.'}
      />
      {text.split('\n').length > SHOWN_LINES && (
        <a download={`${run.id}.log`} href={`data:text/plain;charset=utf-8,${encodeURIComponent(text)}`}>
          Download
        </a>
      )}
    </>
  );
}
