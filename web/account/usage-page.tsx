import { useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Limits } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { Page } from '../shell/page.js';
import { Card } from '../ui/card.js';
import { LIMITS } from './limits.js';

export function UsagePage() {
  const { account, usage } = useSession().me;
  const queries = useQueryClient();
  useEffect(() => void queries.invalidateQueries({ queryKey: ['whoami'] }), [queries]);
  const used: Partial<Limits> = usage ?? {};
  return (
    <Page
      title="Usage"
      about={account.email ? `${account.name} · failure emails go to ${account.email}` : account.name}
    >
      <Card title="In use">
        <dl className="figures">
          {LIMITS.map(({ key, label, show }) => {
            const [amount, limit] = [used[key], account.limits[key]];
            if (typeof amount !== 'number') return null;
            return (
              <div key={key}>
                <dt>{label}</dt>
                <dd>
                  {show(amount)} <small>{limit === null ? 'with no limit' : `of ${show(limit)}`}</small>
                  {limit !== null && (
                    <meter aria-label={label} value={amount} max={limit} high={limit * 0.9} optimum={0} />
                  )}
                </dd>
              </div>
            );
          })}
        </dl>
      </Card>
      <Card title="Other limits">
        <dl className="figures">
          {LIMITS.filter(({ key }) => !(key in used)).map(({ key, label, show }) => (
            <div key={key}>
              <dt>{label}</dt>
              <dd>{account.limits[key] === null ? 'No limit' : show(account.limits[key])}</dd>
            </div>
          ))}
        </dl>
      </Card>
    </Page>
  );
}
