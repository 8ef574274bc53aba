export const sources = [
  `create table source_accounts (
    account_id text primary key,
    bytes bigint not null,
    turn bigint not null
  )`,
  `create table source_blobs (
    account_id text not null,
    hash text not null,
    size bigint not null,
    turn bigint not null,
    stored integer not null default 0,
    refs integer not null default 0,
    expires_at bigint not null,
    removing_until bigint,
    primary key (account_id, hash)
  )`,
  'create index source_blobs_unheld on source_blobs (account_id, expires_at) where expires_at > 0',
  `create table source_manifests (
    account_id text not null,
    digest text not null,
    built integer not null,
    touched_at bigint not null,
    primary key (account_id, digest)
  )`,
  `create table source_receipts (
    account_id text not null,
    hash text not null,
    project text not null,
    kind text not null,
    primary key (account_id, hash, project, kind),
    foreign key (account_id, hash) references source_blobs (account_id, hash) on delete cascade
  )`,
  'create table collection_pauses (id text primary key, expires_at bigint not null)',
];
