import type { DeploymentEvent } from '../contract/deployments.js';
import { isFinal, STATUSES, type Status } from '../contract/statuses.js';

/** An event's id is the log position times this, plus the rank of the status so far. Both only rise. */
const RANKS = 8;
const rankOf = (status: Status) => STATUSES.indexOf(status) + 1;

/** An SSE comment: the connection works, and nothing is new. */
export const NO_NEWS = ':\n\n';

/** The server-sent events that come after an id. `read` gives the present status, and the log after a position. */
export async function* eventFrames(
  lastId: number,
  read: (after: number) => AsyncIterable<DeploymentEvent & { position?: number }>,
): AsyncGenerator<string> {
  let reached = Math.floor(lastId / RANKS);
  let rank = lastId % RANKS;
  for await (const { position, ...event } of read(reached)) {
    if (event.type === 'status') {
      const { status } = event.deployment;
      // A final status is always sent, since a client waits for one.
      if (rankOf(status) <= rank && !isFinal(status)) {
        yield NO_NEWS;
        continue;
      }
      rank = rankOf(status);
    }
    reached = position ?? reached;
    yield `id: ${reached * RANKS + rank}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  }
}
