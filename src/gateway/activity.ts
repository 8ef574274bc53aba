import type { Logger } from 'pino';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { keepAwake, wake } from '../routing/sleep.js';
import { suspect } from '../routing/suspect.js';
import { coalesce } from './coalesce.js';

/**
 * Records which apps visitors want woken or kept awake, and which instances fail them. Workers repeat themselves, so a
 * failed write is not tried again.
 */
export function startActivity({ database, logger }: { database: Database; logger: Logger }) {
  const toWake = new Set<string>();
  const inUse = new Set<string>();
  const failing = new Set<string>();
  const writes = coalesce(
    async () => {
      for (const projectId of take(toWake)) await wake(database, projectId);
      const projectIds = take(inUse);
      if (projectIds.length > 0) await keepAwake(database, projectIds);
      for (const instance of take(failing)) await suspect(database, instance);
    },
    (error) => logger.debug({ cause: messageOf(error) }, 'The gateway cannot record requests'),
  );
  const addTo = (set: Set<string>) => (item: string) => {
    set.add(item);
    // After the other messages of this turn, so that they share one write.
    setImmediate(writes.request);
  };
  return { wake: addTo(toWake), keepAwake: addTo(inUse), suspect: addTo(failing), stop: writes.stop };
}

function take(set: Set<string>): string[] {
  const items = [...set];
  set.clear();
  return items;
}
