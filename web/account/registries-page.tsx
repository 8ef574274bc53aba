import { useQuery } from '@tanstack/react-query';
import { Container } from 'lucide-react';
import { LIVE, useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { Empty } from '../ui/card.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field } from '../ui/field.js';
import type { Fields } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { When } from '../ui/when.js';

export function RegistriesPage() {
  const { registries } = useSession().client;
  const list = useQuery({ ...LIVE, queryKey: ['registries'], queryFn: () => registries.list() });
  const save = (fields: Fields) =>
    registries.login({
      registry: fields('registry').trim(),
      username: fields('username').trim(),
      password: fields('password'),
    });
  const add = (
    <DialogButton label="New login" className="primary" title="New registry login" submit="Save" onSubmit={save}>
      <Field label="Registry" name="registry" required placeholder="ghcr.io" hint="Docker Hub is docker.io." />
      <Field label="Username" name="username" required autoComplete="off" />
      <Field label="Password or token" name="password" type="password" required autoComplete="new-password" />
    </DialogButton>
  );
  return (
    <Page title="Registries" about="The logins with which this account's private images are pulled." aside={add}>
      <Loaded query={list}>
        {(all) =>
          all.length > 0 ? (
            <ul className="list card" aria-label="Registry logins">
              {all.map(({ registry, username, createdAt }) => (
                <li key={registry}>
                  <div className="grow">
                    <strong>{registry}</strong>
                    <p className="muted">
                      As {username} · saved <When time={createdAt} />
                    </p>
                  </div>
                  <DialogButton
                    label="Remove"
                    danger
                    title="Remove this login?"
                    onSubmit={() => registries.logout(registry)}
                  >
                    <p>Live apps keep running. Their next publish cannot pull a private image from {registry}.</p>
                  </DialogButton>
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={<Container />} title="No registry logins">
              <p>Public images need none. A token that can only read is enough for private ones.</p>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
