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
];
