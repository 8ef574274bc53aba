import { useState } from 'react';
import type { Project, Run } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { Card } from '../ui/card.js';
import { Field, Select } from '../ui/field.js';
import { type Fields, Form } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { RunOutput } from './run-row.js';

const TIMEOUT_SECONDS = 600;

/** Shown only to a token that may run commands, and for an app that has somewhere to run them. */
export function CommandCard({ project }: { project: Project }) {
  const { client, me } = useSession();
  const [result, setResult] = useState<{ run: Run; output: string }>();
  const services = project.services.filter((service) => !service.static).map(({ name }) => name);
  if (me.token.project !== null || services.length === 0) return null;

  async function run(fields: Fields) {
    setResult(undefined);
    const request = { command: ['sh', '-c', fields('command')], service: fields('service') || undefined };
    setResult(await client.runs.exec(project.name, { ...request, timeoutSeconds: TIMEOUT_SECONDS }));
  }
  return (
    <Card
      title="Run a command"
      about="It runs in the live release, with its variables and data, for up to 10 minutes. Closing this page ends it."
    >
      <Form submit="Run" onSubmit={run} onDone={() => {}}>
        <Field label="Command" name="command" required placeholder="node scripts/seed.js" />
        {services.length > 1 && (
          <Select label="Service" name="service" options={services.map((name) => [name, name])} />
        )}
      </Form>
      {result && <RunOutput run={result.run} text={result.output} />}
      {result?.run.reason && <Notice tone="warn">{result.run.reason}</Notice>}
    </Card>
  );
}
