import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Eye } from 'lucide-react';
import { useState } from 'react';
import { PublishButton, type Publishing } from '../../src/clients/react/index.js';
import type { Project } from '../../src/clients/sdk/index.js';
import { previewName } from '../../src/contract/preview-names.js';
import { ProjectBadges } from '../projects/status.js';
import { LIVE, useSession } from '../session/session.js';
import { EnvTab } from '../settings/env-tab.js';
import { mustShip } from '../settings/must-ship.js';
import { goTo, pathTo } from '../shell/route.js';
import { Card, Empty } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field, Select } from '../ui/field.js';
import { Loaded } from '../ui/loaded.js';
import { Pager, usePaging } from '../ui/pager.js';
import { SiteLink } from '../ui/site-link.js';
import { When } from '../ui/when.js';
import type { Choice } from './chosen-files.js';
import { DropZone } from './drop-zone.js';

const DAY = 86_400;

export function PreviewsTab({ name, publishing }: { name: string; publishing: Publishing }) {
  const { client } = useSession();
  const paging = usePaging();
  const { cursor } = paging;
  const exists = !!publishing.project;
  const page = useQuery({
    ...LIVE,
    queryKey: ['previews', name, cursor, exists],
    queryFn: ({ signal }) =>
      exists ? client.projects.previews(name, { cursor, signal }) : { projects: [], nextCursor: null },
    placeholderData: keepPreviousData,
  });
  return (
    <div className="columns">
      <div className="stack">
        <NewPreview name={name} />
        <EnvTab name={name} publishing={publishing} previews />
      </div>
      <Loaded query={page}>
        {({ projects, nextCursor }) => (
          <div className="stack">
            {projects.length > 0 ? (
              <ul className="list card" aria-label="Previews">
                {projects.map((preview) => (
                  <PreviewRow key={preview.name} name={name} preview={preview} publishing={publishing} />
                ))}
              </ul>
            ) : (
              <Empty icon={<Eye />} title="No previews">
                <p>Try files at a link of their own, then publish the very same files for real.</p>
              </Empty>
            )}
            <Pager paging={paging} next={nextCursor} />
          </div>
        )}
      </Loaded>
    </div>
  );
}

function NewPreview({ name }: { name: string }) {
  const { connection } = useSession();
  const [choice, setChoice] = useState<Choice>();
  const [typed, setTyped] = useState('');
  const [lifetime, setLifetime] = useState(DAY);
  const [copyData, setCopyData] = useState(false);
  const label = typed || 'preview';
  return (
    <Card title="New preview" about="Apart from the live app, its secrets and its data.">
      <DropZone choice={choice} onChoose={setChoice} />
      <div className="row">
        <Field
          label="Label"
          placeholder="preview"
          maxLength={20}
          value={typed}
          onChange={(event) => setTyped(event.target.value.toLowerCase().replace(/[^a-z0-9]/g, '-'))}
        />
        <Select
          label="Expires after"
          value={lifetime}
          onChange={(event) => setLifetime(Number(event.target.value))}
          options={[
            [3600, '1 hour'],
            [DAY, '1 day'],
            [7 * DAY, '7 days'],
            [30 * DAY, '30 days'],
          ]}
        />
      </div>
      <label className="row">
        <input type="checkbox" checked={copyData} onChange={(event) => setCopyData(event.target.checked)} /> Give it a
        copy of the project's files and database
      </label>
      <PublishButton
        {...connection}
        project={name}
        preview={label}
        expiresInSeconds={lifetime}
        copyData={copyData}
        files={choice?.files}
        className="primary"
        onAccepted={() => goTo('projects', previewName(name, label))}
      >
        Publish preview
      </PublishButton>
    </Card>
  );
}

function PreviewRow({ name, preview, publishing }: { name: string; preview: Project; publishing: Publishing }) {
  const { client } = useSession();
  const { label } = preview;
  const digest = preview.live?.source;
  async function ship(digest: string) {
    void publishing.publish({ digest });
    goTo('projects', name);
  }
  return (
    <li>
      <div className="grow">
        <div className="row">
          <a className="number" href={pathTo('projects', preview.name)}>
            {label}
          </a>
          <ProjectBadges project={preview} />
        </div>
        <p>{preview.url && preview.live && <SiteLink url={preview.url} />}</p>
        {preview.expiresAt && (
          <p className="muted">
            Expires <When time={preview.expiresAt} />
          </p>
        )}
      </div>
      {digest && (
        <DialogButton label="Publish for real" title={`Publish the files of ${label}?`} onSubmit={() => ship(digest)}>
          <p>They replace the live version of {name}, and run with its variables.</p>
        </DialogButton>
      )}
      <DialogButton
        label="Delete"
        danger
        title={`Delete the preview ${label}?`}
        onSubmit={() => mustShip(client.delete(preview.name, { deleteVolume: preview.data.length > 0 }))}
      >
        <p>
          Its link stops working{preview.data.length > 0 && ', and its own data is erased'}. The live app is not
          affected.
        </p>
      </DialogButton>
    </li>
  );
}
