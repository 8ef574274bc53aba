import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { NewToken, Revoked } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { setToken } from '../session/token.js';
import { Page } from '../shell/page.js';
import { Empty } from '../ui/card.js';
import { type Secret, ShownOnce } from '../ui/copyable.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field, Select } from '../ui/field.js';
import type { Fields } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Notice } from '../ui/notice.js';
import { TokenRow } from './token-row.js';

const DAY = 86_400;

/** Rotating the token in use signs in again, which mounts the page anew. This carries the secret over. */
let ownNewSecret: Secret | undefined;

export function TokensPage() {
  const { client, me } = useSession();
  const [secret, setSecret] = useState(ownNewSecret);
  useEffect(() => {
    ownNewSecret = undefined;
  }, []);
  const [revoked, setRevoked] = useState<Revoked>();
  const tokens = useQuery({ queryKey: ['tokens'], queryFn: () => client.tokens.list() });
  async function create(fields: Fields) {
    const made = await client.tokens.create({
      name: fields('name'),
      project: fields('project').trim() || undefined,
      expiresInSeconds: Number(fields('lifetime')) || undefined,
    });
    setSecret({ what: `The token ${made.token.name}`, value: made.secret });
  }
  function rotated({ token, secret: value }: NewToken) {
    const shown = { what: `The new secret of ${token.name}`, value };
    if (token.id !== me.token.id) return setSecret(shown);
    ownNewSecret = shown;
    setToken(value);
  }
  const byId = new Map(tokens.data?.map((token) => [token.id, token]));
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
      {revoked && <Aftermath {...revoked} />}
      <Loaded query={tokens}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={<KeyRound />} title="No tokens yet">
              <p>Give each tool its own, so that history shows which one published and you can revoke it alone.</p>
            </Empty>
          ) : (
            <ul className="list card" aria-label="Tokens">
              {all.map((token) => (
                <TokenRow key={token.id} token={token} byId={byId} onRotated={rotated} onRevoked={setRevoked} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function Aftermath({ alsoRevoked, issued }: Revoked) {
  return (
    <Notice tone={issued.length > 0 ? 'warn' : 'good'}>
      {alsoRevoked.length > 0 && <p>Revoked with it: {alsoRevoked.map(({ name }) => name).join(', ')}.</p>}
      {issued.length > 0 && (
        <>
          <p>
            These were issued to other accounts and still work. End any that you do not know with{' '}
            <code>shiponce tokens revoke ID</code>.
          </p>
          <pre>{issued.map(({ id, name, accountId }) => `${id}  ${name}  (account ${accountId})`).join('\n')}</pre>
        </>
      )}
    </Notice>
  );
}
