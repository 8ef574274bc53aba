export const tokenMakers = [
  'alter table tokens add column made_by text',
  'alter table tokens add column admin_line text',
  'create index tokens_made_by on tokens (made_by)',
];
