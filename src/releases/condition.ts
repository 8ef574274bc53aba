import type { Queries } from '../database/database.js';
import type { InstanceRow } from '../database/tables/routing.js';

type Instance = Pick<InstanceRow, 'state' | 'failures'>;

const WORST_FIRST = ['crashed', 'starting', 'asleep'] as const;

function conditionOfOne({ state, failures }: Instance) {
  if (state === 'ready') return 'online';
  if (state === 'asleep') return 'asleep';
  return failures > 0 ? 'crashed' : 'starting';
}

/** How a live app or one of its services is doing: as badly as the worst of its instances. A site has none. */
export function conditionOf(instances: Instance[]) {
  const conditions = instances.map(conditionOfOne);
  return WORST_FIRST.find((condition) => conditions.includes(condition)) ?? 'online';
}

/** Whether a live deployment serves, as far as anyone has seen. */
export async function isHealthy({ db }: Queries, deploymentId: string): Promise<boolean> {
  const instances = await db
    .selectFrom('instances')
    .select(['state', 'failures', 'suspected_at'])
    .where('deployment_id', '=', deploymentId)
    .execute();
  return conditionOf(instances) !== 'crashed' && instances.every(({ suspected_at }) => suspected_at === null);
}
