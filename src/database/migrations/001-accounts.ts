export const accounts = [
  `create table accounts (
    id text primary key,
    name text not null,
    email text,
    limits text not null default '{}',
    suspended_at bigint,
    last_build_at bigint not null default 0,
    requests_spent_until bigint not null default 0,
    created_at bigint not null
  )`,
  'create index accounts_created on accounts (created_at, id)',
  `insert into accounts (id, name, created_at) values ('admin', 'admin', 0)`,
  `create table tokens (
    id text primary key,
    account_id text not null references accounts (id),
    hash text not null unique,
    name text not null,
    project text,
    expires_at bigint,
    created_at bigint not null
  )`,
  'create index tokens_account on tokens (account_id, expires_at)',
];
