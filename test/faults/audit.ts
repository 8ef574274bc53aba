import pg from 'pg';

/** The product passes over a gateway that has not reported for this long. */
export const GATEWAY_SILENT_MS = 6000;

const changed = (...columns) => columns.map((column) => `old.${column} is distinct from new.${column}`).join(' or ');
const trigger = (name, event, condition = 'true') =>
  `create trigger ${name} after ${event} for each row when (${condition}) execute function audit();`;

// A trigger's row commits with the change or not at all, and `by` is the connection's name, which the suite chose.
const SCHEMA = `
  create table audit (seq serial primary key, at float8, tx text, by text, what text, old jsonb, new jsonb);
  create function audit() returns trigger language plpgsql as $$ begin
    insert into audit (at, tx, by, what, old, new) values (
      extract(epoch from clock_timestamp()) * 1000, txid_current(), current_setting('application_name'), tg_name,
      to_jsonb(old), to_jsonb(new));
    return null;
  end $$;
  ${trigger('project', 'update on projects', changed('claim_id', 'next_id', 'live_id', 'owner', 'claim_fence'))}
  ${trigger('created', 'insert on deployments')}
  ${trigger('status', 'update on deployments', changed('status'))}
  ${trigger('addresses', 'update on instances', changed('addresses'))}
  ${trigger('silence', 'update on gateways', `new.seen_at - old.seen_at > ${GATEWAY_SILENT_MS}`)}`;

async function connected(url, work) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return work(async (text) => (await client.query(text)).rows).finally(() => client.end());
}

/** Has the database itself record every change of a claim, a status or an address, and every silence of a gateway. */
export const installAudit = (url) => connected(url, (query) => query(SCHEMA));

export const readAudit = (url) =>
  connected(url, async (query) => ({
    unsentEmails: (await query('select id from outbox')).map(({ id }) => id),
    gateways: await query('select id, seen_at::float8 from gateways'),
    audit: await query('select * from audit order by seq'),
  }));
