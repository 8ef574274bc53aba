import { useState } from 'react';
import type { Project } from '../../src/clients/sdk/index.js';
import { describeData } from '../../src/contract/stored-data.js';
import { SlugField } from '../publish/slug-field.js';
import { useSession } from '../session/session.js';
import { goTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field, Select } from '../ui/field.js';
import { Form } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { duration } from '../ui/quantities.js';
import { mustShip } from './must-ship.js';

export function SettingsTab({ project }: { project: Project }) {
  const { client } = useSession();
  const { name, live, running } = project;
  const unpublish = live && (
    <DialogButton
      label="Unpublish"
      danger
      title={`Unpublish ${name}?`}
      onSubmit={() => mustShip(client.unpublish(name))}
    >
      <p>Visitors lose the app until you publish or roll back.</p>
      {running && <WaitsItsTurn />}
    </DialogButton>
  );
  return (
    <div className="stack settings">
      {live && <Rename project={project} />}
      <Sleep project={project} />
      <Card
        title="Build and start"
        about={
          <>
            Commands, port, health path and volume are detected, or read from <code>shiponce.json</code> among your
            files, so a rollback restores them too.
          </>
        }
      />
      {live && (
        <Card
          title="Unpublish"
          about="Takes the app offline. Its history, variables and volume stay."
          aside={unpublish}
        />
      )}
      <Card
        title="Delete project"
        about="Removes the app, its history and its variables for good."
        aside={<Delete project={project} />}
      />
    </div>
  );
}

const WaitsItsTurn = () => <Notice tone="busy">This takes effect once the running deployment has ended.</Notice>;

function Rename({ project }: { project: Project }) {
  const { client } = useSession();
  const [typed, setTyped] = useState<string>();
  const slug = typed ?? project.slug ?? '';
  return (
    <Card title="Link" about="The old link stops working once the new one is live.">
      <Form
        stacked
        submit="Rename"
        disabled={slug === project.slug}
        onSubmit={() => mustShip(client.rename(project.name, { slug }))}
        onDone={() => setTyped(undefined)}
      >
        <SlugField project={project.name} current={project.slug} value={slug} onChange={setTyped} required />
        {typed !== undefined && project.running && project.running.kind !== 'rename' && <WaitsItsTurn />}
      </Form>
    </Card>
  );
}

function Sleep({ project: { name, sleepAfterSeconds } }: { project: Project }) {
  const { client } = useSession();
  const [picked, setPicked] = useState<number>();
  const saved = sleepAfterSeconds ?? 0;
  const seconds = picked ?? saved;
  const choices = [...new Set([0, 60, 300, 900, 3600, saved])].sort((a, b) => a - b);
  return (
    <Card
      title="Sleep"
      about="An idle app stops, and the next visitor wakes it. Leave it off for apps that work in the background."
    >
      <Form
        submit="Save"
        disabled={seconds === saved}
        onSubmit={() => client.projects.update(name, { sleepAfterSeconds: seconds || null })}
        onDone={() => {}}
      >
        <Select
          label="Sleep when idle for"
          value={seconds}
          onChange={(event) => setPicked(Number(event.target.value))}
          options={choices.map((choice) => [choice, choice ? duration(choice * 1000) : 'Never'])}
        />
      </Form>
    </Card>
  );
}

function Delete({ project: { name, data, running } }: { project: Project }) {
  const { client } = useSession();
  async function remove(typed: string, deleteVolume: boolean) {
    if (typed.trim().normalize() !== name.trim()) throw new Error(`Type "${name}" to confirm.`);
    await mustShip(client.delete(name, { deleteVolume }));
    goTo();
  }
  return (
    <DialogButton
      label="Delete project"
      danger
      title={`Delete ${name}?`}
      onSubmit={(fields) => remove(fields('name'), fields('volume') === 'on')}
    >
      <p>This cannot be undone.</p>
      <Field label="Type the project's name" name="name" required placeholder={name} />
      {data.length > 0 && (
        <label>
          <input type="checkbox" name="volume" required />
          Erase its data too: {describeData(data)}
        </label>
      )}
      {running && running.kind !== 'delete' && <WaitsItsTurn />}
    </DialogButton>
  );
}
