import { sql } from 'kysely';
import { ShiponceError } from '../errors/error.js';
import type { Database, Queries } from './database.js';
import { accounts } from './migrations/001-accounts.js';
import { publishing } from './migrations/002-publishing.js';
import { routing } from './migrations/003-routing.js';
import { sources } from './migrations/004-sources.js';
import { domains } from './migrations/005-domains.js';
import { notifications } from './migrations/006-notifications.js';
import { outcomes } from './migrations/007-outcomes.js';
import { tokenMakers } from './migrations/008-token-makers.js';
import { previews } from './migrations/009-previews.js';
import { services } from './migrations/010-services.js';
import { runs } from './migrations/011-runs.js';
import { keptFiles } from './migrations/012-kept-files.js';
import { databases } from './migrations/013-databases.js';
import { snapshots } from './migrations/014-snapshots.js';
import { watch } from './migrations/015-watch.js';
import { registryLogins } from './migrations/016-registry-logins.js';

/** SQL that both databases accept, or code for what SQL cannot say. A released migration never changes; add another. */
const MIGRATIONS: (string | ((tx: Queries) => Promise<void>))[][] = [
  accounts,
  publishing,
  routing,
  sources,
  domains,
  notifications,
  outcomes,
  tokenMakers,
  previews,
  services,
  runs,
  keptFiles,
  databases,
  snapshots,
  watch,
  registryLogins,
];

export const PRESENT_SCHEMA = MIGRATIONS.length;

const MIGRATION_LOCK = 7400_7480;

/** Brings the schema up to date in one transaction, so simultaneous starts take turns and a crash leaves no half. */
export async function migrate(database: Database, upTo = PRESENT_SCHEMA): Promise<void> {
  await database.transaction(async (tx) => {
    const { db } = tx;
    if (database.dialect === 'postgres') {
      await sql`set local lock_timeout = 0`.execute(db);
      await sql`set local idle_in_transaction_session_timeout = 10000`.execute(db);
      await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(db);
    }
    await sql`create table if not exists meta (key text primary key, value text not null)`.execute(db);

    const applied = await recordedSchema(tx);
    if (applied >= upTo) return;
    for (const step of MIGRATIONS.slice(applied, upTo).flat())
      await (typeof step === 'string' ? sql.raw(step).execute(db) : step(tx));
    const value = String(upTo);
    await db
      .insertInto('meta')
      .values({ key: 'schema', value })
      .onConflict((conflict) => conflict.column('key').doUpdateSet({ value }))
      .execute();
  });
}

/** How many migrations a database has had; 0 for an empty one. It changes nothing. */
export async function schemaOf(database: Pick<Database, 'db' | 'dialect'>): Promise<number> {
  const { rows } = await (database.dialect === 'postgres'
    ? sql`select 1 where to_regclass('meta') is not null`
    : sql`select 1 from sqlite_schema where name = 'meta'`
  ).execute(database.db);
  return rows.length === 0 ? 0 : recordedSchema(database);
}

async function recordedSchema({ db }: Pick<Queries, 'db'>): Promise<number> {
  const row = await db.selectFrom('meta').select('value').where('key', '=', 'schema').executeTakeFirst();
  const applied = Number(row?.value ?? 0);
  if (applied <= PRESENT_SCHEMA) return applied;
  throw new ShiponceError(
    'cannot_start',
    `The database has schema ${applied}, and this Shiponce knows only up to ${PRESENT_SCHEMA}. A newer one has used it: upgrade this one too.`,
  );
}
