import type { Logger } from 'pino';
import type { Database } from '../database/database.js';
import type { Keyring } from '../secrets/keyring.js';
import type { Certificate } from './supplied.js';

/** Keeps what ACME has issued in memory, so that handshakes go on while the database is away. */
export async function followIssued(deps: { database: Database; keyring: Keyring; logger: Logger; onChange(): void }) {
  const { database, keyring, logger, onChange } = deps;
  /** Null for a host whose orders have all failed. */
  const outcomes = new Map<string, Certificate | null>();
  let version = 0;

  async function catchUp() {
    const rows = await database.db
      .selectFrom('certificates')
      .select(['host', 'chain', 'private_key', 'version'])
      .where('version', '>', version)
      .orderBy('version')
      .execute();
    for (const row of rows) {
      outcomes.set(
        row.host,
        row.chain && row.private_key ? { cert: row.chain, key: keyring.open(row.private_key) } : null,
      );
      version = row.version;
    }
    if (rows.length > 0) onChange();
  }

  await catchUp();
  const stopping = new AbortController();
  const following = (async () => {
    for await (const _ of database.signals.watch('certificates', { signal: stopping.signal })) {
      await catchUp().catch((err) => logger.debug({ err }, 'Could not read new certificates'));
    }
  })();

  return {
    /** Undefined until the host's first order has ended. */
    outcome: (host: string) => outcomes.get(host),
    async stop() {
      stopping.abort();
      await following;
    },
  };
}
