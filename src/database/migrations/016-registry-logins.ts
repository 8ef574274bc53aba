export const registryLogins = [
  `create table registry_logins (
    account_id text not null references accounts (id) on delete cascade,
    registry text not null,
    username text not null,
    password text not null,
    created_at bigint not null,
    primary key (account_id, registry)
  )`,
];
