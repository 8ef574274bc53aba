import { useQuery } from '@tanstack/react-query';
import type { Domain } from '../../src/clients/sdk/index.js';
import { LIVE, useSession } from '../session/session.js';
import { Card } from '../ui/card.js';
import { Copyable } from '../ui/copyable.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Field } from '../ui/field.js';
import { Form } from '../ui/form.js';
import { Loaded } from '../ui/loaded.js';
import { Badge, ErrorNotice, Notice } from '../ui/notice.js';
import { SiteLink } from '../ui/site-link.js';
import { useAction } from '../ui/use-action.js';
import { When } from '../ui/when.js';

export function DomainsTab({ name }: { name: string }) {
  const { domains } = useSession().client;
  const list = useQuery({ ...LIVE, queryKey: ['domains', name], queryFn: () => domains.list(name) });
  return (
    <Card title="Custom domains" about="Point a domain at this server, and prove with a DNS record that it is yours.">
      <Form submit="Add domain" onSubmit={(fields) => domains.add(name, fields('domain').trim())}>
        <Field label="Domain" name="domain" required placeholder="www.example.com" />
      </Form>
      <Loaded query={list}>
        {(all) => (
          <ul className="list" aria-label="Domains">
            {all.map((domain) => (
              <DomainRow key={domain.name} project={name} domain={domain} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function DomainRow({ project, domain }: { project: string; domain: Domain }) {
  const { domains } = useSession().client;
  const { name, url, verified, proof, certificate } = domain;
  const verifying = useAction(() => domains.verify(project, name));
  return (
    <li>
      <div className="grow">
        {verified ? <SiteLink url={url} /> : <strong>{name}</strong>}
        {verified && (
          <p className="muted">
            <CertificateState domain={domain} />
          </p>
        )}
      </div>
      {verified ? <Badge tone="good">Verified</Badge> : <Badge tone="warn">Needs proof</Badge>}
      {!verified && (
        <button type="button" aria-disabled={verifying.isPending} onClick={() => verifying.mutate()}>
          Verify
        </button>
      )}
      <DialogButton label="Remove" danger title={`Remove ${name}?`} onSubmit={() => domains.remove(project, name)}>
        <p>The app stops answering at this domain.</p>
      </DialogButton>
      {!verified && (
        <div className="stack">
          <p className="muted">Add a {proof.type} record with this name and this value, then press Verify.</p>
          <Copyable text={proof.name} />
          <Copyable text={proof.value} />
          <ErrorNotice error={verifying.error} />
        </div>
      )}
      {certificate.error && (
        <div className="stack">
          <Notice tone="warn">The last request for a certificate failed: {certificate.error}</Notice>
        </div>
      )}
    </li>
  );
}

function CertificateState({ domain: { url, certificate } }: { domain: Domain }) {
  if (!certificate.expiresAt)
    return url.startsWith('https:') ? 'No certificate from this server yet' : 'Served without HTTPS';
  return (
    <>
      Certificate {Date.parse(certificate.expiresAt) < Date.now() ? 'expired' : 'expires'}{' '}
      <When time={certificate.expiresAt} />
    </>
  );
}
