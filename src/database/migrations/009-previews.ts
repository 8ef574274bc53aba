/** A preview's name up to and with its `~`. The two databases share no function that finds a character. */
const STEM = `rtrim(projects.name, 'abcdefghijklmnopqrstuvwxyz0123456789-')`;
const PARENT_NAME = `substr(${STEM}, 1, length(${STEM}) - 1)`;
const IS_PREVIEW = `projects.expires_at is not null and ${STEM} like '_%~' and ${STEM} not like '%~%~'`;

export const previews = [
  // No foreign key: a restore copies rows in any order, and a deleted parent's row may go before its previews do.
  'alter table projects add column parent_id text',
  'create index projects_previews on projects (parent_id, name) where parent_id is not null',
  `insert into projects (id, account_id, name, created_at)
    select min(id) || '0', account_id, ${PARENT_NAME}, min(created_at) from projects
    where ${IS_PREVIEW} and not exists (
      select 1 from projects parent where parent.account_id = projects.account_id and parent.name = ${PARENT_NAME}
    )
    group by account_id, ${PARENT_NAME}`,
  `update projects set parent_id = (
      select id from projects parent where parent.account_id = projects.account_id and parent.name = ${PARENT_NAME}
    )
    where ${IS_PREVIEW}`,
  'create index idempotency_keys_key on idempotency_keys (key)',
  'alter table tokens add column project_deleted_at bigint',
  'alter table source_manifests add column holds integer not null default 1',
  'alter table source_manifests add column upload text',
];
