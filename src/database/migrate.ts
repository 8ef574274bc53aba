import { sql } from 'kysely';
import { ShiponceError } from '../errors/error.js';
import type { Database } from './database.js';
import { accounts } from './migrations/001-accounts.js';
import { publishing } from './migrations/002-publishing.js';
import { routing } from './migrations/003-routing.js';
import { sources } from './migrations/004-sources.js';
import { domains } from './migrations/005-domains.js';
import { notifications } from './migrations/006-notifications.js';
import { outcomes } from './migrations/007-outcomes.js';
import { tokenMakers } from './migrations/008-token-makers.js';
import { previews } from './migrations/009-previews.js';

/** SQL that both databases accept. A released migration never changes; add another. */
const MIGRATIONS = [accounts, publishing, routing, sources, domains, notifications, outcomes, tokenMakers, previews];

const MIGRATION_LOCK = 7400_7480;

/** Brings the schema up to date in one transaction, so simultaneous starts take turns and a crash leaves no half. */
export async function migrate(database: Database): Promise<void> {
  await database.transaction(async ({ db }) => {
    if (database.dialect === 'postgres') {
      await sql`set local lock_timeout = 0`.execute(db);
      await sql`set local idle_in_transaction_session_timeout = 10000`.execute(db);
      await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(db);
    }
    await sql`create table if not exists meta (key text primary key, value text not null)`.execute(db);
    const row = await db.selectFrom('meta').select('value').where('key', '=', 'schema').executeTakeFirst();
    const applied = Number(row?.value ?? 0);
    if (applied === MIGRATIONS.length) return;
    if (applied > MIGRATIONS.length) {
      throw new ShiponceError(
        'cannot_start',
        `The database has schema ${applied}, and this Shiponce knows only up to ${MIGRATIONS.length}. A newer one has used it: upgrade this one too.`,
      );
    }
    for (const statement of MIGRATIONS.slice(applied).flat()) await sql.raw(statement).execute(db);
    const value = String(MIGRATIONS.length);
    await db
      .insertInto('meta')
      .values({ key: 'schema', value })
      .onConflict((conflict) => conflict.column('key').doUpdateSet({ value }))
      .execute();
  });
}
