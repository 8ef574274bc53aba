import { useQuery } from '@tanstack/react-query';
import { SHOWN_LINES } from '../logs/log-view.js';
import { LIVE, useSession } from '../session/session.js';
import { Loaded } from '../ui/loaded.js';
import { DeploymentCard } from './deployment-card.js';

export function DeploymentTab({ id }: { id: string }) {
  const { deployments } = useSession().client;
  const details = useQuery({
    queryKey: ['deployment', id],
    // In this order, so that a final status comes with its whole log.
    queryFn: async ({ signal }) => ({
      deployment: await deployments.get(id, { signal }),
      log: await deployments.logs(id, { lines: SHOWN_LINES + 1, signal }),
    }),
    refetchInterval: ({ state }) => !state.data?.deployment.finishedAt && LIVE.refetchInterval,
  });
  return <Loaded query={details}>{(data) => <DeploymentCard {...data} />}</Loaded>;
}
