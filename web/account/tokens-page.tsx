import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import type { Token } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { Empty } from '../ui/card.js';
import { type Secret, ShownOnce } from '../ui/copyable.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field, Select } from '../ui/field.js';
import type { Fields } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Badge } from '../ui/notice.js';
import { When } from '../ui/when.js';

const DAY = 86_400;

export function TokensPage() {
  const { client, me } = useSession();
  const [secret, setSecret] = useState<Secret>();
  const tokens = useQuery({ queryKey: ['tokens'], queryFn: () => client.tokens.list() });
  async function create(fields: Fields) {
    const made = await client.tokens.create({
      name: fields('name'),
      project: fields('project').trim() || undefined,
      expiresInSeconds: Number(fields('lifetime')) || undefined,
    });
    setSecret({ what: `The token ${made.token.name}`, value: made.secret });
  }
  const add = (
    <DialogButton label="New token" className="primary" title="New token" submit="Create" onSubmit={create}>
      <Field label="Name" name="name" required maxLength={100} hint="Shown beside each deployment that it starts." />
      <Field label="Project" name="project" hint="Leave it empty for a token of the whole account." />
      <Select
        label="Expires"
        name="lifetime"
        options={[
          [0, me.token.expiresAt ? 'With the token in use' : 'Never'],
          [3600, 'In 1 hour'],
          [DAY, 'In 1 day'],
          [30 * DAY, 'In 30 days'],
          [365 * DAY, 'In 1 year'],
        ]}
      />
    </DialogButton>
  );
  return (
    <Page title="Tokens" about="For the CLI, agents, CI and Publish buttons." aside={add}>
      <ShownOnce secret={secret} />
      <Loaded query={tokens}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={<KeyRound />} title="No tokens yet">
              <p>Give each tool its own, so that history shows which one published and you can revoke it alone.</p>
            </Empty>
          ) : (
            <ul className="list card" aria-label="Tokens">
              {all.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function TokenRow({ token: { id, name, project, createdAt, expiresAt } }: { token: Token }) {
  const { client, me } = useSession();
  const inUse = id === me.token.id;
  return (
    <li>
      <div className="grow">
        <strong>{name}</strong>
        <p className="muted">
          {project ? `Only ${project}` : 'Whole account'} · created <When time={createdAt} />
          {expiresAt && (
            <>
              {Date.parse(expiresAt) < Date.now() ? ' · expired ' : ' · expires '}
              <When time={expiresAt} />
            </>
          )}
        </p>
      </div>
      {inUse && <Badge tone="good">In use here</Badge>}
      <DialogButton label="Revoke" danger title={`Revoke ${name}?`} onSubmit={() => client.tokens.revoke(id)}>
        <p>Whatever uses it loses access at once{inUse && ', this browser included'}.</p>
      </DialogButton>
    </li>
  );
}
