import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Account } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { type Secret, ShownOnce } from '../ui/copyable.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field } from '../ui/field.js';
import type { Fields } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Badge } from '../ui/notice.js';
import { Pager, usePaging } from '../ui/pager.js';
import { When } from '../ui/when.js';
import { LIMITS } from './limits.js';

export function AccountsPage() {
  const { accounts } = useSession().client;
  const [secret, setSecret] = useState<Secret>();
  const paging = usePaging();
  const { cursor } = paging;
  const page = useQuery({
    queryKey: ['accounts', cursor],
    queryFn: ({ signal }) => accounts.list({ cursor, limit: 25, signal }),
    placeholderData: keepPreviousData,
  });
  async function create(fields: Fields) {
    const { account, token } = await accounts.create(identityIn(fields));
    setSecret({ what: `The first token of ${account.name}`, value: token });
  }
  const add = (
    <DialogButton label="New account" className="primary" title="New account" submit="Create" onSubmit={create}>
      <Identity />
    </DialogButton>
  );
  return (
    <Page
      title="Accounts"
      about="Each has its own projects, tokens and limits, and sees nothing of the others."
      aside={add}
    >
      <ShownOnce secret={secret} />
      <Loaded query={page}>
        {(data) => (
          <>
            <ul className="list card" aria-label="Accounts">
              {data.accounts.map((account) => (
                <AccountRow key={account.id} account={account} onSecret={setSecret} />
              ))}
            </ul>
            <Pager paging={paging} next={data.nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const identityIn = (fields: Fields) => ({ name: fields('name'), email: fields('email') || null });

function Identity({ account }: { account?: Account }) {
  return (
    <>
      <Field label="Name" name="name" required maxLength={100} defaultValue={account?.name} />
      <Field
        label="Email"
        name="email"
        type="email"
        defaultValue={account?.email ?? ''}
        hint="Optional. Hears of failed publishes."
      />
    </>
  );
}

function AccountRow({ account, onSecret }: { account: Account; onSecret(secret: Secret): void }) {
  const { accounts } = useSession().client;
  const { id, name, email, admin, suspended, createdAt } = account;
  async function issue(fields: Fields) {
    const { secret } = await accounts.createToken(id, { name: fields('name') });
    onSecret({ what: `A new token of ${name}`, value: secret });
    scrollTo(0, 0);
  }
  const verb = suspended ? 'Resume' : 'Suspend';
  const effect = suspended
    ? 'Its tokens and apps work again.'
    : 'Its tokens stop working and its apps go offline. Nothing is deleted.';
  return (
    <li>
      <div className="grow">
        <div className="row">
          <strong>{name}</strong>
          {suspended && <Badge tone="bad">Suspended</Badge>}
        </div>
        <p className="muted">
          {email && `${email} · `}
          {admin ? (
            "The server's own account"
          ) : (
            <>
              created <When time={createdAt} />
            </>
          )}
        </p>
      </div>
      {!admin && (
        <div className="row">
          <EditAccount account={account} />
          <DialogButton label="New token" title={`New token for ${name}`} submit="Create" onSubmit={issue}>
            <Field label="Name" name="name" required maxLength={100} />
          </DialogButton>
          <DialogButton
            label={verb}
            danger={!suspended}
            title={`${verb} ${name}?`}
            onSubmit={() => accounts.update(id, { suspended: !suspended })}
          >
            <p>{effect}</p>
          </DialogButton>
        </div>
      )}
    </li>
  );
}

function EditAccount({ account }: { account: Account }) {
  const { accounts } = useSession().client;
  function save(fields: Fields) {
    const entered = LIMITS.map(
      ({ key, unit }) => [key, fields(key) ? Math.round(Number(fields(key)) * (unit?.scale ?? 1)) : null] as const,
    );
    // An untouched limit goes on following the server's default.
    const limits = Object.fromEntries(entered.filter(([key, amount]) => amount !== account.limits[key]));
    return accounts.update(account.id, { ...identityIn(fields), limits });
  }
  return (
    <DialogButton label="Edit" title={`Edit ${account.name}`} submit="Save" onSubmit={save}>
      <Identity account={account} />
      <div className="row">
        {LIMITS.map(({ key, label, unit }) => (
          <Field
            key={key}
            name={key}
            label={unit ? `${label} (${unit.name})` : label}
            type="number"
            min={0}
            step={unit ? 'any' : 1}
            placeholder="No limit"
            defaultValue={account.limits[key] === null ? '' : account.limits[key] / (unit?.scale ?? 1)}
          />
        ))}
      </div>
    </DialogButton>
  );
}
