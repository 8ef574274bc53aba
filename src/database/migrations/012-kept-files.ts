export const keptFiles = [
  `alter table volumes add column kind text not null default 'declared'`,
  `alter table volumes add column paths text not null default '[]'`,
  `alter table volumes add column seeds text not null default '{}'`,
  'alter table volumes add column seeded_for text',
  'alter table projects drop column has_volume',
  `create table writers (
    name text primary key,
    project_id text not null references projects (id) on delete cascade,
    artifact text not null,
    service text not null,
    owners text not null default '[]',
    kept text not null default '[]',
    copied text not null default '[]',
    outdated integer not null default 0,
    built_at bigint,
    started_at bigint not null,
    ready_at bigint
  )`,
  'create index writers_project on writers (project_id)',
  `create table file_locks (
    project_id text primary key,
    holder text not null,
    expires_at bigint not null
  )`,
  // Apps that are live may have written already. One that sleeps has no instance, but may have a folder.
  `insert into writers (name, project_id, artifact, service, built_at, started_at, ready_at)
    select coalesce(i.name, i.id), i.project_id, a.location, s.spec, coalesce((
      select min(e.releasing_at) from deployments e where e.project_id = d.project_id and e.release_id = d.release_id
    ), d.created_at), 0, coalesce(i.ready_at, 0)
    from instances i
    join deployments d on d.id = i.deployment_id
    join services s on s.release_id = d.release_id and s.name = i.service
    join artifacts a on a.id = s.artifact_id`,
];
