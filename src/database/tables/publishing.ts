import type { Generated, Selectable } from 'kysely';
import type { Trust } from '../../contract/release.js';
import type { Kind, Status } from '../../contract/statuses.js';

/** The row is the lock: see `claim/`. */
interface Projects {
  id: string;
  account_id: string;
  name: string;
  /** The slug that is served, or will be at the first release. */
  slug: string | null;
  claim_id: string | null;
  next_id: string | null;
  live_id: string | null;
  owner: string | null;
  heartbeat_at: number | null;
  claim_fence: Generated<number>;
  last_number: Generated<number>;
  /** Sealed JSON. */
  env: string | null;
  /** Sealed JSON: what each of its previews gets, unless it has a variable of that name itself. */
  preview_env: string | null;
  sleep_after_seconds: number | null;
  /** Set on previews, as `expires_at` is until they are deleted. */
  parent_id: string | null;
  expires_at: number | null;
  /** A deleted project has given up its name and slug, and stays a while so that its last deployment can be read. */
  deleted_at: number | null;
  created_at: number;
}

interface Deployments {
  id: string;
  project_id: string;
  number: number;
  kind: Kind;
  status: Status;
  /** The keyed digest of source, env and slug. */
  inputs: string;
  source: string | null;
  slug: string | null;
  /** Sealed JSON. */
  env: string | null;
  trust: Trust;
  /** Names what was built: a row of `releases`, or for an embedder its own JSON. Null before the build, for kinds that take the app offline, and after retention. */
  release_id: string | null;
  /** JSON: what the request asked for beyond the inputs, such as `force`. */
  options: Generated<string>;
  /** JSON array of code and message. */
  warnings: Generated<string>;
  rollback_of: string | null;
  superseded_by: string | null;
  /** JSON: code, message, stage. */
  error: string | null;
  /** JSON: token, via, address. */
  started_by: string | null;
  tries: Generated<number>;
  created_at: number;
  building_at: number | null;
  releasing_at: number | null;
  promoted_at: number | null;
  finished_at: number | null;
}

interface Slugs {
  slug: string;
  account_id: string;
  /** Null once freed. A slug that was served is held for its account for a while after `freed_at`. */
  project_id: string | null;
  freed_at: number | null;
}

interface IdempotencyKeys {
  project_id: string;
  key: string;
  request: string;
  deployment_id: string;
  outcome: 'accepted' | 'alreadyLive' | 'busy';
  created_at: number;
}

interface LogChunks {
  deployment_id: string;
  /** Where the chunk ends, in characters from the start of the unbounded log. */
  position: number;
  text: string;
}

export interface PublishingTables {
  meta: { key: string; value: string };
  projects: Projects;
  deployments: Deployments;
  slugs: Slugs;
  idempotency_keys: IdempotencyKeys;
  log_chunks: LogChunks;
}

export type ProjectRow = Selectable<Projects>;
export type DeploymentRow = Selectable<Deployments>;
