import { operations } from '../../contract/operations/index.js';
import type { Abortable } from './call.js';
import { streamDump } from './dump.js';
import { type FollowOptions, follow } from './follow.js';
import { Http, type HttpOptions } from './http.js';
import { methodsOf } from './methods.js';
import { rollbackTarget } from './rollback-target.js';
import { followLogs, type LogOptions } from './runtime-logs.js';
import { type WatchOptions, watch } from './watch.js';

export type { RunOptions } from './methods.js';
export type Client = ReturnType<typeof createClient>;

/**
 * The whole API. Methods that change what is live, such as `publish` and `rollback`, follow the change to its end,
 * whoever wins the claim. The same names under `start` return the server's first answer instead.
 */
export function createClient(options: HttpOptions) {
  const http = new Http(options);
  const methods = methodsOf(http, operations);
  return {
    ...methods,
    http,
    /** Follows a deployment that is already known, and any successor with the same inputs. */
    follow: (id: string, run?: FollowOptions) => follow(http, id, run),
    /** The deployment that a plain "roll back" should name. */
    rollbackTarget: (project: string, run?: Abortable) => rollbackTarget(http, project, run),
    deployments: { ...methods.deployments, watch: (id: string, run?: WatchOptions) => watch(http, id, run) },
    database: { ...methods.database, streamDump: (project: string, run?: Abortable) => streamDump(http, project, run) },
    projects: {
      ...methods.projects,
      followLogs: (project: string, run?: LogOptions) => followLogs(http, project, run),
    },
  };
}
