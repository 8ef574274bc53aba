import type { InstanceRow } from '../database/tables/routing.js';

/** What visitors get from a live deployment, given its instance's row. A static release has none. */
export function stateOf(instance: Pick<InstanceRow, 'state' | 'failures'> | undefined) {
  if (!instance || instance.state === 'ready') return 'online';
  if (instance.state === 'asleep') return 'asleep';
  return instance.failures > 0 ? 'crashed' : 'starting';
}
