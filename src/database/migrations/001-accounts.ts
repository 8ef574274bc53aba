export const accounts = [
  `create table accounts (
    id text primary key,
    name text not null,
    email text,
    limits text not null default '{}',
    suspended_at bigint,
    last_build_at bigint not null default 0,
    created_at bigint not null
  )`,
  `insert into accounts (id, name, created_at) values ('admin', 'admin', 0)`,
];
