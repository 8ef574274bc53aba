export const domains = [
  `create table domains (
    name text not null,
    project_id text not null references projects (id) on delete cascade,
    proof text not null,
    verified_at bigint,
    created_at bigint not null,
    primary key (project_id, name)
  )`,
  'create unique index domains_verified on domains (name) where verified_at is not null',
  `create table certificates (
    host text primary key,
    chain text,
    private_key text,
    expires_at bigint,
    due_at bigint not null,
    order_id text,
    challenge_token text,
    challenge_answer text,
    failures integer not null default 0,
    failed_at bigint,
    error text,
    version bigint not null default 0,
    check ((chain is null) = (private_key is null))
  )`,
  'create index certificates_version on certificates (version)',
  'create table certificate_charges (account_id text not null, kind text not null, expires_at bigint not null)',
  'create index certificate_charges_account on certificate_charges (account_id, kind)',
  'create table certificate_clock (id integer primary key, version bigint not null)',
  'insert into certificate_clock (id, version) values (1, 0)',
];
