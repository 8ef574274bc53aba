export const outcomes = [
  // A process of the schema before would take every artifact for unused. Without this column its queries fail first.
  'alter table deployments rename column release to release_id',
  // It would also take claims that it cannot finish, and remove starting instances. Without this one it locks no project.
  'alter table projects rename column fence to claim_fence',
  `alter table deployments add column options text not null default '{}'`,
  `alter table deployments add column warnings text not null default '[]'`,
  'alter table instances add column suspected_at bigint',
];
