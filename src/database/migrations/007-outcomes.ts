export const outcomes = [
  // A process of the schema before would take every artifact for unused. Without this column its queries fail first.
  'alter table deployments rename column release to release_id',
  `alter table deployments add column options text not null default '{}'`,
  `alter table deployments add column warnings text not null default '[]'`,
  'alter table instances add column suspected_at bigint',
];
