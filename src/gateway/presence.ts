import type { Logger } from 'pino';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { GATEWAY_BEAT_MS } from '../routing/acknowledgements.js';
import { coalesce } from './coalesce.js';

interface Deps {
  id: string;
  database: Database;
  logger: Logger;
  state(): { version: number; draining: string[] };
}

/** Keeps this gateway's row in `gateways`, by which orchestrators know when it has switched and drained. */
export async function startPresence({ id, database, logger, state }: Deps) {
  let announced = '';
  async function write() {
    const { version, draining } = state();
    const row = { version, draining: JSON.stringify(draining), seen_at: database.now };
    await database.db
      .insertInto('gateways')
      .values({ id, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute();
    const news = `${version} ${row.draining}`;
    if (news !== announced) database.announce('gateways');
    announced = news;
  }

  await write();
  const writes = coalesce(write, (error) => logger.debug({ cause: messageOf(error) }, 'The gateway cannot report'));
  const beat = setInterval(writes.request, GATEWAY_BEAT_MS);

  return {
    acknowledge: writes.request,
    async stop() {
      clearInterval(beat);
      await writes.stop();
      try {
        await database.db.deleteFrom('gateways').where('id', '=', id).execute();
        database.announce('gateways');
      } catch (error) {
        logger.warn({ cause: messageOf(error) }, 'The gateway could not sign off, and will be taken for silent');
      }
    },
  };
}
