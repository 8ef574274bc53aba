import { registryNamed } from '../contract/images.js';
import type { RegistryLogin, RegistryLoginBody } from '../contract/registries.js';
import type { Database, Queries } from '../database/database.js';
import { lockAccount } from '../database/lock-account.js';
import type { RegistryLoginRow } from '../database/tables/registries.js';
import { ShiponceError } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';

const MAX_LOGINS = 50;

const rowsOf = ({ db }: Queries, accountId: string) =>
  db.selectFrom('registry_logins').selectAll().where('account_id', '=', accountId).orderBy('registry').execute();

const toLogin = ({ registry, username, created_at }: RegistryLoginRow): RegistryLogin => ({
  registry,
  username,
  createdAt: new Date(created_at).toISOString(),
});

export const listLogins = async (queries: Queries, accountId: string) =>
  (await rowsOf(queries, accountId)).map(toLogin);

export function saveLogin(database: Database, keyring: Keyring, accountId: string, body: RegistryLoginBody) {
  const registry = registryNamed(body.registry);
  return database.transaction(async (tx) => {
    await lockAccount(tx, accountId);
    if ((await rowsOf(tx, accountId)).filter((row) => row.registry !== registry).length >= MAX_LOGINS)
      throw new ShiponceError(
        'invalid_request',
        `An account has at most ${MAX_LOGINS} registry logins. Remove one first.`,
      );
    const login = { username: body.username, password: keyring.seal(body.password), created_at: tx.now };
    const row = await tx.db
      .insertInto('registry_logins')
      .values({ account_id: accountId, registry, ...login })
      .onConflict((conflict) => conflict.columns(['account_id', 'registry']).doUpdateSet(login))
      .returningAll()
      .executeTakeFirstOrThrow();
    return toLogin(row);
  });
}

export async function removeLogin({ db }: Queries, accountId: string, registry: string): Promise<void> {
  const { numDeletedRows } = await db
    .deleteFrom('registry_logins')
    .where('account_id', '=', accountId)
    .where('registry', '=', registryNamed(registry))
    .executeTakeFirstOrThrow();
  if (numDeletedRows === 0n)
    throw new ShiponceError('not_found', 'The account has no login to that registry. List its logins.');
}

/** The account's logins by registry, for its own pulls alone. */
export async function openLogins(queries: Queries, keyring: Keyring, accountId: string) {
  const rows = await rowsOf(queries, accountId);
  return new Map(
    rows.map(({ registry, username, password }) => [registry, { username, password: keyring.open(password) }]),
  );
}
