import type { Logger } from 'pino';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { keepAwake, wake } from '../routing/sleep.js';
import { suspect } from '../routing/suspect.js';
import type { Keyring } from '../secrets/keyring.js';
import { type Answered, AnswerWatch } from '../watch/answers.js';
import { coalesce } from './coalesce.js';

/**
 * Records which apps visitors want woken or kept awake, and which instances and requests fail. Workers repeat themselves, so a
 * failed write is not tried again.
 */
export function startActivity({ database, keyring, logger }: { database: Database; keyring: Keyring; logger: Logger }) {
  const toWake = new Set<string>();
  const inUse = new Set<string>();
  const failing = new Set<string>();
  const answers = new AnswerWatch({ database, keyring });
  const report = (error: unknown) => logger.debug({ cause: messageOf(error) }, 'The gateway cannot record requests');
  // Apart from the rest, so that no wake waits for it.
  const watching = coalesce(() => answers.write(), report);
  const writes = coalesce(async () => {
    for (const projectId of take(toWake)) await wake(database, projectId);
    const projectIds = take(inUse);
    if (projectIds.length > 0) await keepAwake(database, projectIds);
    for (const instance of take(failing)) await suspect(database, instance);
  }, report);
  const addTo = (set: Set<string>) => (item: string) => {
    set.add(item);
    // After the other messages of this turn, so that they share one write.
    setImmediate(writes.request);
  };
  return {
    wake: addTo(toWake),
    keepAwake: addTo(inUse),
    suspect: addTo(failing),
    answered(reports: Answered[]) {
      answers.add(reports);
      watching.request();
    },
    stop: () => Promise.all([writes.stop(), watching.stop()]),
  };
}

function take(set: Set<string>): string[] {
  const items = [...set];
  set.clear();
  return items;
}
