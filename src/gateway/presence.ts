import type { Logger } from 'pino';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { GATEWAY_BEAT_MS, GATEWAY_SILENT_MS, readGateways } from '../routing/acknowledgements.js';
import { coalesce } from './coalesce.js';

interface Deps {
  id: string;
  database: Database;
  logger: Logger;
  state(): { version: number; draining: string[]; readAt: number };
}

/** Keeps this gateway's row in `gateways`, by which orchestrators know when it has switched and drained. */
export async function startPresence({ id, database, logger, state }: Deps) {
  let announced = '';
  let writtenAt = 0;
  let alone = true;
  async function write() {
    const startedAt = performance.now();
    const { version, draining } = state();
    const row = { version, draining: JSON.stringify(draining), seen_at: database.now };
    await database.db
      .insertInto('gateways')
      .values({ id, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute();
    writtenAt = startedAt;
    const news = `${version} ${row.draining}`;
    if (news !== announced) database.announce('gateways');
    announced = news;
  }

  async function lookAround() {
    alone = (await readGateways(database)).every((gateway) => gateway.id === id || gateway.silent);
  }

  await write();
  await lookAround();
  const onError = (error: unknown) => logger.debug({ cause: messageOf(error) }, 'The gateway cannot report');
  const writes = coalesce(write, onError);
  const looks = coalesce(lookAround, onError);
  const beat = setInterval(() => {
    writes.request();
    looks.request();
  }, GATEWAY_BEAT_MS);
  const unwatch = database.signals.on('gateways', looks.request);

  return {
    acknowledge: writes.request,
    /** A gateway that knows of no other stays healthy, since old routes serve visitors better than no gateway. */
    isHealthy: () => alone || performance.now() - Math.min(writtenAt, state().readAt) < GATEWAY_SILENT_MS,
    async stop() {
      clearInterval(beat);
      unwatch();
      await Promise.all([writes.stop(), looks.stop()]);
      try {
        await database.db.deleteFrom('gateways').where('id', '=', id).execute();
        database.announce('gateways');
      } catch (error) {
        logger.warn({ cause: messageOf(error) }, 'The gateway could not sign off, and will be taken for silent');
      }
    },
  };
}
