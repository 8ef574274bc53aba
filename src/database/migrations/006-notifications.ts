export const notifications = [
  `create table webhooks (
    id text primary key,
    account_id text not null references accounts (id),
    project text,
    url text not null,
    secret text not null,
    last_error text,
    created_at bigint not null
  )`,
  'create index webhooks_account on webhooks (account_id)',
  `create table outbox (
    id text primary key,
    destination text not null,
    payload text not null,
    attempts integer not null default 0,
    due_at bigint not null,
    created_at bigint not null
  )`,
  'create index outbox_due on outbox (due_at)',
];
