export const databases = [
  `create table app_databases (
    project_id text primary key references projects (id),
    name text not null unique,
    made integer not null,
    created_at bigint not null
  )`,
];
