export const watch = [
  `create table incidents (
    id text primary key,
    project_id text not null references projects (id) on delete cascade,
    deployment_id text not null,
    service text not null,
    kind text not null,
    detail text not null,
    requests text not null,
    output text not null,
    started_at bigint not null,
    last_at bigint not null,
    announced_at bigint
  )`,
  'create index incidents_project on incidents (project_id, last_at)',
  'create index incidents_unannounced on incidents (started_at) where announced_at is null',
  `create table failed_requests (
    id text primary key,
    project_id text not null references projects (id) on delete cascade,
    deployment_id text not null,
    service text not null,
    method text not null,
    path text not null,
    status integer not null,
    count integer not null,
    failed_at bigint not null
  )`,
  'create index failed_requests_project on failed_requests (project_id, failed_at)',
];
