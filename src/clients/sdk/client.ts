import type { Whoami } from '../../contract/accounts.js';
import type { PreviewBody, PublishBody, RollbackBody } from '../../contract/deployments.js';
import { type ActionOptions, claimRequests } from './actions.js';
import { accountRequests, domainRequests, tokenRequests, webhookRequests } from './administration.js';
import { carryOut, type FollowOptions, follow } from './follow.js';
import { Http, type HttpOptions } from './http.js';
import { type Abortable, deploymentRequests, envRequests, projectRequests } from './resources.js';
import { rollbackTarget } from './rollback-target.js';
import { followLogs } from './runtime-logs.js';
import { type WatchOptions, watch } from './watch.js';

export type RunOptions = FollowOptions & ActionOptions;
export type Client = ReturnType<typeof createClient>;

/**
 * The whole API. `publish`, `preview`, `rollback`, `rename`, `unpublish` and `delete` follow the change to its end,
 * whoever wins the claim. The same names under `start` return the server's first answer instead.
 */
export function createClient(options: HttpOptions) {
  const http = new Http(options);
  const start = claimRequests(http);
  const ifBusy = 'queue';
  return {
    http,
    start,
    publish: (project: string, body: Omit<PublishBody, 'ifBusy'>, run?: RunOptions) =>
      carryOut(http, (action) => start.publish(project, { ...body, ifBusy }, action), run),
    preview: (project: string, body: Omit<PreviewBody, 'ifBusy'>, run?: RunOptions) =>
      carryOut(http, (action) => start.preview(project, { ...body, ifBusy }, action), run),
    rollback: (project: string, body: Omit<RollbackBody, 'ifBusy'>, run?: RunOptions) =>
      carryOut(http, (action) => start.rollback(project, { ...body, ifBusy }, action), run),
    rename: (project: string, body: { slug: string }, run?: RunOptions) =>
      carryOut(http, (action) => start.rename(project, body, action), run),
    unpublish: (project: string, run?: RunOptions) => carryOut(http, (action) => start.unpublish(project, action), run),
    delete: (project: string, body: { deleteVolume?: boolean } = {}, run?: RunOptions) =>
      carryOut(http, (action) => start.delete(project, body, action), run),
    /** Follows a deployment that is already known, and any successor with the same inputs. */
    follow: (id: string, run?: FollowOptions) => follow(http, id, run),
    /** The deployment that a plain "roll back" should name. */
    rollbackTarget: (project: string, run?: Abortable) => rollbackTarget(http, project, run),
    whoami: ({ signal }: Abortable = {}) => http.json<Whoami>('GET', '/v1/whoami', { signal }),
    deployments: { ...deploymentRequests(http), watch: (id: string, run?: WatchOptions) => watch(http, id, run) },
    projects: {
      ...projectRequests(http),
      followLogs: (project: string, run?: Abortable & { lines?: number }) => followLogs(http, project, run),
    },
    env: envRequests(http),
    domains: domainRequests(http),
    tokens: tokenRequests(http),
    accounts: accountRequests(http),
    webhooks: webhookRequests(http),
  };
}
