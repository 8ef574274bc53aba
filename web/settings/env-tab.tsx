import { useQuery } from '@tanstack/react-query';
import type { Publishing } from '../../src/clients/react/index.js';
import type { EnvAnswer, Progress } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { goTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field, TextArea } from '../ui/field.js';
import { FileButton } from '../ui/file-button.js';
import { Form } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Badge, ErrorNotice, Notice } from '../ui/notice.js';
import { useAction } from '../ui/use-action.js';
import { mustShip } from './must-ship.js';

interface EnvProps {
  name: string;
  publishing: Publishing;
  /** Those that all of the project's previews get, in place of its own. */
  previews?: boolean;
}

export function EnvTab({ name, publishing, previews }: EnvProps) {
  const { env } = useSession().client;
  const exists = !!publishing.project;
  const variables = useQuery({
    queryKey: ['env', name, exists, previews],
    queryFn: ({ signal }) => (exists ? env.list(name, { previews, signal }) : { names: [], pending: [] }),
  });
  const importing = useAction(async ([file]: File[]) => env.import(name, (await file?.text()) ?? '', { previews }));
  const importers = (
    <div className="row">
      <FileButton label="Import .env" onPick={(files) => importing.mutate(files)} />
      <DialogButton
        label="Paste .env"
        title="Paste a .env file"
        submit="Import"
        onSubmit={(fields) => env.import(name, fields('text'), { previews })}
      >
        <TextArea label="Text of the file" name="text" rows={6} required placeholder="NAME=value" />
      </DialogButton>
    </div>
  );
  return (
    <Card
      title={previews ? 'Variables for previews' : 'Environment'}
      about={
        previews
          ? 'Every preview gets these at its next publish, and none of the live ones.'
          : 'Values are encrypted, masked in logs and never shown again.'
      }
      aside={importers}
    >
      <ErrorNotice error={importing.error} />
      <Form
        submit="Add"
        onSubmit={(fields) => env.update(name, { [fields('name').trim()]: fields('value') }, { previews })}
      >
        <Field label="Name" name="name" required placeholder="DATABASE_URL" />
        <TextArea label="Value" name="value" rows={1} />
      </Form>
      <Loaded query={variables}>{(data) => <Variables {...data} {...{ name, publishing, previews }} />}</Loaded>
    </Card>
  );
}

function Variables({ name, names, pending, publishing, previews }: EnvAnswer & EnvProps) {
  const { client } = useSession();
  const { env } = client;
  const live = publishing.project?.live;
  const showProgress = (event: Progress) =>
    event.type === 'answer' && 'deployment' in event.answer && goTo('projects', name);
  // A restart waits for a publish that is under way, so it never undoes one.
  const applying = useAction(() => mustShip(client.restart(name, {}, { onEvent: showProgress })));
  return (
    <>
      <ErrorNotice error={applying.error} />
      {live && pending.length > 0 && (
        <Notice tone="warn">
          <div className="row">
            <p className="grow">
              Changes to <code>{pending.join(', ')}</code> take effect at the next publish or restart.
            </p>
            <button type="button" disabled={applying.isPending} onClick={() => applying.mutate()}>
              {applying.isPending ? 'Applying…' : 'Apply now'}
            </button>
          </div>
        </Notice>
      )}
      <ul className="list" aria-label="Variables">
        {names.map((variable) => (
          <li key={variable}>
            <code className="grow">{variable}</code>
            {live && pending.includes(variable) && <Badge tone="warn">Not live yet</Badge>}
            <DialogButton
              label="Change"
              title={`Change ${variable}`}
              submit="Save"
              onSubmit={(fields) => env.update(name, { [variable]: fields('value') }, { previews })}
            >
              <TextArea label="New value" name="value" rows={3} />
            </DialogButton>
            <DialogButton
              label="Remove"
              danger
              title={`Remove ${variable}?`}
              onSubmit={() => env.update(name, { [variable]: null }, { previews })}
            >
              <p>{previews ? 'Each preview' : 'The live app'} keeps it until the next publish or restart.</p>
            </DialogButton>
          </li>
        ))}
      </ul>
    </>
  );
}
