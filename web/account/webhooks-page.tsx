import { useQuery } from '@tanstack/react-query';
import { Webhook as WebhookIcon } from 'lucide-react';
import { useState } from 'react';
import type { Webhook } from '../../src/clients/sdk/index.js';
import { LIVE, useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { Empty } from '../ui/card.js';
import { type Secret, ShownOnce } from '../ui/copyable.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field } from '../ui/field.js';
import type { Fields } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Notice } from '../ui/notice.js';
import { When } from '../ui/when.js';

export function WebhooksPage() {
  const { webhooks } = useSession().client;
  const [secret, setSecret] = useState<Secret>();
  const list = useQuery({ ...LIVE, queryKey: ['webhooks'], queryFn: () => webhooks.list() });
  async function create(fields: Fields) {
    const made = await webhooks.create({ url: fields('url'), project: fields('project').trim() || undefined });
    setSecret({ what: 'The signing secret', value: made.secret });
  }
  const add = (
    <DialogButton label="New webhook" className="primary" title="New webhook" submit="Create" onSubmit={create}>
      <Field label="URL" name="url" type="url" required placeholder="https://example.com/hooks/shiponce" />
      <Field label="Project" name="project" hint="Leave it empty to hear of every project." />
    </DialogButton>
  );
  return (
    <Page title="Webhooks" about="A signed request whenever a deployment ends." aside={add}>
      <ShownOnce secret={secret} />
      <Loaded query={list}>
        {(all) =>
          all.length > 0 ? (
            <ul className="list card" aria-label="Webhooks">
              {all.map((webhook) => (
                <WebhookRow key={webhook.id} webhook={webhook} />
              ))}
            </ul>
          ) : (
            <Empty icon={<WebhookIcon />} title="No webhooks">
              <p>Add one to tell your own service how each deployment ended. Failed deliveries are tried again.</p>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function WebhookRow({ webhook: { id, url, project, createdAt, lastError } }: { webhook: Webhook }) {
  const { webhooks } = useSession().client;
  return (
    <li>
      <div className="grow">
        <strong>{url}</strong>
        <p className="muted">
          {project ? `Only ${project}` : 'Every project'} · created <When time={createdAt} />
        </p>
      </div>
      <DialogButton label="Remove" danger title="Remove this webhook?" onSubmit={() => webhooks.remove(id)}>
        <p>It gets no further requests.</p>
      </DialogButton>
      {lastError && (
        <div className="stack">
          <Notice tone="warn">The last delivery failed: {lastError}</Notice>
        </div>
      )}
    </li>
  );
}
