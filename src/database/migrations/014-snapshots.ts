export const snapshots = [
  `create table snapshots (
    id text primary key,
    project_id text not null references projects (id) on delete cascade,
    number integer not null,
    reason text not null,
    deployment_id text,
    live_id text,
    release_id text,
    volumes text not null,
    has_database integer not null,
    files bigint not null,
    bytes bigint not null,
    created_at bigint not null,
    unique (project_id, number)
  )`,
  `create table project_data (
    project_id text primary key references projects (id) on delete cascade,
    holder text,
    held_until bigint not null default 0,
    last_number integer not null default 0,
    base_id text,
    snapshot_bytes bigint not null default 0,
    untidy integer not null default 0,
    daily_at bigint,
    disk_bytes bigint,
    full_since bigint
  )`,
  `create table restores (
    project_id text primary key references projects (id) on delete cascade,
    deployment_id text not null,
    undo_id text
  )`,
  `create table scheduled_backups (
    due_at bigint primary key,
    holder text,
    held_until bigint not null,
    tries integer not null,
    finished_at bigint,
    error text
  )`,
  'alter table projects add column preview_env text',
];
