import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { createClient } from '../../src/clients/sdk/index.js';
import { Brand } from '../shell/brand.js';
import { Field } from '../ui/field.js';
import { Form } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Notice } from '../ui/notice.js';
import { connectionFor } from './session.js';
import { dropOffer, setToken } from './token.js';

const whoIs = async (token: string) => createClient(connectionFor(token)).whoami();

function Door({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="sign-in stack">
      <Brand />
      <section className="card stack">
        <h1>{title}</h1>
        {children}
      </section>
    </main>
  );
}

/** `reason` says why the stored token no longer works. */
export function SignIn({ reason }: { reason?: string }) {
  async function signIn(token: string) {
    await whoIs(token);
    setToken(token);
  }
  const hint = (
    <>
      Or open the link that <code>shiponce serve</code> prints.
    </>
  );
  return (
    <Door title="Sign in">
      {reason && <Notice tone="warn">{reason}</Notice>}
      <Form stacked submit="Sign in" onSubmit={(fields) => signIn(fields('token').trim())}>
        <Field
          label="Token"
          name="token"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          hint={hint}
        />
      </Form>
    </Door>
  );
}

export function SwitchAccount({ offered }: { offered: string }) {
  const link = useQuery({ queryKey: ['offered', offered], queryFn: () => whoIs(offered) });
  function accept() {
    setToken(offered);
    dropOffer();
  }
  return (
    <Door title="Switch token?">
      <Loaded query={link}>
        {({ account, token }) => (
          <p>
            This link signs you in to <strong>{account.name}</strong> with the token <strong>{token.name}</strong>. Go
            on only if you asked for it: that account would get whatever you publish or enter next.
          </p>
        )}
      </Loaded>
      <div className="row end">
        <button type="button" onClick={dropOffer}>
          Keep my token
        </button>
        <button type="button" className="primary" disabled={!link.data} onClick={accept}>
          Switch
        </button>
      </div>
    </Door>
  );
}
