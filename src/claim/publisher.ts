import { randomUUID } from 'node:crypto';
import type { ZodType } from 'zod';
import type { Deployment } from '../contract/deployments.js';
import { projectNameSchema, slugSchema } from '../contract/names.js';
import { type EnvPatch, envPatch } from '../contract/projects.js';
import { openDatabase } from '../database/open.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { ShiponceError } from '../errors/error.js';
import { listDeployments, readDeployment } from '../projects/deployment-views.js';
import { patchEnv } from '../projects/env.js';
import { findProject } from '../projects/rows.js';
import { RESERVED_SLUGS } from '../projects/slugs.js';
import { isDatabaseKey } from '../secrets/check-key.js';
import { Keyring } from '../secrets/keyring.js';
import { cancel } from './cancel.js';
import { Following } from './follow.js';
import { logText } from './logs.js';
import type { Outcome } from './outcome.js';
import { type PublishRequest, publish } from './publish.js';
import type { Publishing } from './publishing.js';
import { rollback } from './rerelease.js';
import { type Orchestrator, startWorker } from './worker.js';

export interface PublisherOptions<Release> {
  /** A `postgres://` URL, or the path of an SQLite file. Its tables are made and migrated on opening. */
  database: string;
  /** Encrypts env values and keys the digests of inputs. At least 32 characters, and the same in every process. */
  secretKey: string;
  /** Omit it in a process that only accepts publishes. */
  orchestrator?: Orchestrator<Release>;
  /** Gives `deployment.url`. */
  urlOf?(slug: string): string;
  /** Default 30. */
  heartbeatSeconds?: number;
  /** Default 300. */
  leaseSeconds?: number;
  /** Default 4. */
  parallelBuilds?: number;
  /**
   * A name that only one living process has at a time, such as a pod's. A restart under the same name resumes its
   * publishes without waiting out the lease. Default: a new name.
   */
  owner?: string;
  /** Hears of errors that are not a `ShiponceError`. Default: `console.error`. */
  onError?(error: unknown): void;
}

type Asked = Pick<PublishRequest, 'project' | 'ifBusy' | 'force' | 'idempotencyKey'>;

export type Publisher = Awaited<ReturnType<typeof openPublisher>>;

/** The claim as a library, in front of your own hosting. */
export async function openPublisher<Release = unknown>(options: PublisherOptions<Release>) {
  const { heartbeatSeconds = 30, leaseSeconds = 300, parallelBuilds = 4, orchestrator } = options;
  if (!(options.secretKey?.length >= 32))
    throw new ShiponceError('cannot_start', 'Pass a secretKey of at least 32 random characters.');
  if (!(heartbeatSeconds > 0 && heartbeatSeconds < leaseSeconds)) {
    throw new ShiponceError(
      'cannot_start',
      'heartbeatSeconds must be above 0 and below leaseSeconds. Use a third of the lease or less.',
    );
  }
  const keyring = new Keyring(options.secretKey);
  const database = await openDatabase(options.database, { leaseSeconds });
  if (!(await isDatabaseKey(database, keyring))) {
    await database.close();
    throw new ShiponceError('cannot_start', 'This database was set up with another secretKey. Pass that one.');
  }

  const publishing: Publishing = {
    database,
    keyring,
    heartbeatMs: heartbeatSeconds * 1000,
    leaseMs: leaseSeconds * 1000,
    slugHoldMs: 0,
    reservedSlugs: new Set(RESERVED_SLUGS),
    urlOf: (slug) => options.urlOf?.(slug) ?? null,
  };
  const following = new Following(publishing);
  const worker =
    orchestrator &&
    startWorker(publishing, {
      orchestrator,
      parallelBuilds,
      owner: options.owner ?? randomUUID(),
      onError: options.onError ?? console.error,
    });
  const accountId = ADMIN_ACCOUNT;
  const named = (project: string) => ({ accountId, project: checked('project', projectNameSchema, project) });

  return {
    /** `source` names the files, such as a commit or a content hash, and must be equal for equal files. */
    publish: async (request: Asked & { source: string; slug?: string }): Promise<Outcome> =>
      publish(publishing, {
        ...request,
        ...named(request.project),
        slug: checked('slug', optionalSlug, request.slug),
        trust: 'admin-token',
      }),
    rollback: async (request: Asked & { deploymentId: string }) =>
      rollback(publishing, { ...request, ...named(request.project) }),
    cancel: (deploymentId: string): Promise<Deployment> => cancel(publishing, deploymentId),
    /** Takes effect at the next publish. null removes a variable. */
    setEnv: async (project: string, patch: EnvPatch) =>
      patchEnv(publishing, named(project), checked('env', envPatch, patch)),
    deployment: (deploymentId: string): Promise<Deployment> => readDeployment(database, deploymentId, publishing.urlOf),
    /** Newest first. `before` is a deployment's `number`. */
    history: async (
      project: string,
      { limit = 50, before }: { limit?: number; before?: number } = {},
    ): Promise<Deployment[]> =>
      (await listDeployments(publishing, await findProject(database, named(project)), { limit, before })).deployments,
    log: (deploymentId: string): Promise<string> => logText(database, deploymentId),
    /** The deployment once its status is final, or as it is when the signal aborts. */
    wait: following.wait.bind(following),
    /** Status changes and log lines, ending with the final status. */
    events: following.events.bind(following),
    /** Aborts running deploys and hands their claims back. */
    async close(): Promise<void> {
      await worker?.stop();
      await database.close();
    },
  };
}

const optionalSlug = slugSchema.optional();

function checked<T>(name: string, schema: ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new ShiponceError('invalid_request', `${name}: ${result.error.issues[0]?.message}.`);
  return result.data;
}
