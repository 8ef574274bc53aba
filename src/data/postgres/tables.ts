import type pg from 'pg';

export interface Table {
  /** Stays the same through a rename, as a column's does. */
  id: number;
  schema: string;
  name: string;
  isPartitioned: boolean;
  columns: { id: number; name: string; type: string; isKey: boolean; isGenerated: boolean }[];
  /** PostgreSQL's own estimate. */
  estimatedRows: number;
  /** How many rows were ever inserted. */
  inserted: number;
}

/** The tables that the app made, without those of PostgreSQL and of extensions. */
export async function readTables(client: pg.Client): Promise<Table[]> {
  const { rows } = await client.query(`
    select c.oid as id, n.nspname as schema, c.relname as name, c.relkind = 'p' as "isPartitioned",
      greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::float8 as "estimatedRows",
      pg_stat_get_tuples_inserted(c.oid)::float8 as inserted,
      (select coalesce(json_agg(json_build_object(
          'id', a.attnum, 'name', a.attname, 'type', format_type(a.atttypid, a.atttypmod), 'isGenerated', a.attgenerated <> '',
          'isKey', exists (select from pg_index i where i.indrelid = c.oid and i.indisprimary and a.attnum = any(i.indkey))
        ) order by a.attnum), '[]')
        from pg_attribute a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p') and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
      and not exists (select from pg_depend d where d.classid = 'pg_class'::regclass and d.objid = c.oid and d.deptype = 'e')
    order by n.nspname <> 'public', n.nspname, c.relname`);
  return rows;
}
