export const routing = [
  `create table instances (
    deployment_id text primary key references deployments (id) on delete cascade,
    project_id text not null,
    name text,
    scope text not null,
    state text not null,
    addresses text not null default '[]',
    failures integer not null default 0,
    keeper text,
    due_at bigint,
    ready_at bigint,
    last_request_at bigint,
    last_output text
  )`,
  'create index instances_project on instances (project_id)',
  'create table route_clock (id integer primary key, version bigint not null)',
  'insert into route_clock (id, version) values (1, 0)',
  'create table route_changes (project_id text primary key, version bigint not null)',
  'create index route_changes_version on route_changes (version)',
  `create table gateways (
    id text primary key,
    version bigint not null,
    draining text not null,
    seen_at bigint not null,
    silent_since bigint
  )`,
];
