import { setTimeout as delay } from 'node:timers/promises';
import type { DeploymentError } from '../contract/deployments.js';
import type { Trust } from '../contract/release.js';
import type { Kind } from '../contract/statuses.js';
import type { Warning } from '../contract/warnings.js';
import { DatabaseAway, type Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { LogBuffer } from '../logs/buffer.js';
import { LogFilter } from '../logs/filter.js';
import { servesApp } from '../projects/deployment-views.js';
import { type Env, openEnv } from '../projects/env.js';
import { markSlugUnserved } from '../projects/slugs.js';
import { markRouteChanged } from '../routing/changes.js';
import { finish } from './conclude.js';
import { Lease } from './lease.js';
import { appendLog } from './logs.js';
import type { PickedUp } from './pick-up.js';
import type { Publishing } from './publishing.js';

const FLUSH_MS = 100;
const RETRY_MS = 250;

/** Runs in a transaction that commits only while the claim is held. It runs again if the database was away. */
type Write = (tx: Queries, project: ProjectRow) => Promise<unknown>;

/** What a request asked of its deployment, beyond its inputs. */
export interface DeploymentOptions {
  /** Build and start everything again, even what is unchanged. */
  force?: boolean;
  /** Start this service again, or all of them, even if unchanged. */
  restart?: string | true;
  /** Fail rather than take a live service away. */
  keepServices?: boolean;
  /** Put this snapshot's data in place first. */
  snapshotId?: string;
  /** Give a preview a copy of its project's data first. */
  copyData?: boolean;
  /** Put this uploaded database in place first. */
  uploadId?: string;
  /** Let the release command destroy data. */
  allowDataLoss?: boolean;
  /** A deletion may erase data. */
  deleteVolume?: boolean;
}

/** How an orchestrator's releases are kept in `deployments.release_id`. */
export interface ReleaseText<Release> {
  stringify(release: Release): string;
  parse(text: string): Release;
}

/** One try at a deployment, as its orchestrator sees it. Every write is fenced, and throws once the claim is lost. */
export interface Claim<Release = unknown> {
  readonly deploymentId: string;
  readonly kind: Kind;
  /** Whether it makes a new release from its source, as a publish does, and a restart with changed env. */
  readonly builds: boolean;
  readonly accountId: string;
  readonly projectId: string;
  readonly project: string;
  /** Rises with every change of a project's claim or owner. Label what you make with it, and refuse lower ones. */
  readonly fence: number;
  /** 1, unless an earlier owner died. */
  readonly try: number;
  readonly source: string | null;
  readonly slug: string | null;
  readonly env: Env;
  readonly trust: Trust;
  readonly options: DeploymentOptions;
  /** The deployment that visitors saw when this try began. */
  readonly replaces: string | null;
  /** What to make live if it is built already: by the target of a rollback, or by an earlier try. */
  readonly release: Release | null;
  /** Once true, the deployment can only succeed. */
  readonly promoted: boolean;
  /** Aborts when the deployment is cancelled, the claim is lost, or the worker stops. */
  readonly signal: AbortSignal;
  /** Adds to the build log, which masks the env's values and bounds its size. */
  log(text: string): void;
  /** Tells the publisher of something that does not stop the deployment. It is masked, and stored with the next write. */
  warn(warning: Warning): void;
  /** The last lines that were logged. */
  lastOutput(): string;
  /** Runs a transaction that commits only while the claim is held. */
  write(work: Write): Promise<void>;
  /** Records what was built, and moves on to `releasing`. `alongside` commits with it. */
  built(release: Release, alongside?: Write): Promise<void>;
  /** Makes this the live deployment. `alongside` commits with it. */
  promote(release?: Release, alongside?: Write): Promise<void>;
}

export type Failure = Omit<DeploymentError, 'stage'>;

/** A claim with the endings that only the worker uses. */
export interface HeldClaim<Release> extends Claim<Release> {
  abort(): void;
  /** Succeeds if promoted, whatever went wrong after that. */
  finish(error?: Failure): Promise<void>;
  /** Gives the claim to the next worker without counting this try. */
  handBack(): Promise<void>;
  /** Stops heartbeating. */
  close(): void;
}

export function holdClaim<Release>(
  publishing: Publishing,
  picked: PickedUp,
  releaseText: ReleaseText<Release> = JSON,
): HeldClaim<Release> {
  const { database, keyring } = publishing;
  const { id, kind, source, slug, trust, tries } = picked.deployment;
  const env = openEnv(keyring, picked.deployment.env);
  const filter = new LogFilter(env);
  const buffer = new LogBuffer(picked.logPosition);
  const lease = new Lease(publishing, picked);
  const aborted = new AbortController();
  lease.signal.addEventListener('abort', () => aborted.abort(lease.signal.reason));
  const updateDeployment = (tx: Queries) => tx.db.updateTable('deployments').where('id', '=', id);

  let release: Release | null =
    picked.deployment.release_id === null ? null : releaseText.parse(picked.deployment.release_id);
  let stage = picked.deployment.status;
  let promoted = picked.project.live_id === id;
  let flushing = false;
  // A try that builds again finds its warnings again.
  const warnings: Warning[] = release === null ? [] : JSON.parse(picked.deployment.warnings);
  let storedWarnings = picked.deployment.warnings;

  async function write(work: Write): Promise<void> {
    for (;;) {
      try {
        const warned = JSON.stringify(warnings);
        const written = await database.transaction(async (tx) => {
          const project = await lease.hold(tx);
          if (warned !== storedWarnings) await updateDeployment(tx).set({ warnings: warned }).execute();
          const position = await appendLog(tx, id, buffer.pending());
          await work(tx, project);
          return position;
        });
        storedWarnings = warned;
        return buffer.forgetUpTo(written);
      } catch (error) {
        if (!(error instanceof DatabaseAway) || aborted.signal.aborted) throw error;
        await delay(RETRY_MS);
      }
    }
  }

  async function flushSoon(): Promise<void> {
    flushing = true;
    while (!buffer.isEmpty && !lease.signal.aborted) {
      await delay(FLUSH_MS, undefined, { ref: false });
      // Lines that cannot be written now go with the next write.
      if (!buffer.isEmpty && !lease.signal.aborted) await write(async () => {}).catch(() => {});
    }
    flushing = false;
  }

  async function markReleasing(tx: Queries, built: Release | null, promoting: boolean): Promise<void> {
    await updateDeployment(tx)
      .set((eb) => ({
        status: 'releasing',
        release_id: built === null ? null : releaseText.stringify(built),
        releasing_at: eb.fn.coalesce('releasing_at', tx.now),
        promoted_at: promoting ? tx.now : null,
      }))
      .execute();
    tx.announce('deployment', id);
  }

  if (picked.logPosition > 0 || tries > 1)
    buffer.add('The last try was cut short on the server, so this one starts again.\n');

  return {
    deploymentId: id,
    kind,
    builds: picked.deployment.building_at !== null,
    accountId: picked.project.account_id,
    projectId: picked.project.id,
    project: picked.project.name,
    fence: picked.project.claim_fence,
    try: tries,
    source,
    slug,
    env,
    trust,
    options: JSON.parse(picked.deployment.options),
    replaces: picked.project.live_id,
    signal: aborted.signal,
    write,
    get release() {
      return release;
    },
    get promoted() {
      return promoted;
    },

    log(text) {
      buffer.add(filter.write(text));
      if (!flushing) void flushSoon();
    },

    warn({ code, message }) {
      const warning = { code, message: filter.clean(message) };
      if (!warnings.some((each) => each.code === code && each.message === warning.message)) warnings.push(warning);
    },
    lastOutput() {
      buffer.add(filter.end());
      return buffer.lastLines();
    },

    async built(built, alongside) {
      if (promoted) return;
      await write(async (tx, project) => {
        await markReleasing(tx, built, false);
        await alongside?.(tx, project);
      });
      release = built;
      stage = 'releasing';
    },

    async promote(built, alongside) {
      if (promoted) return;
      // An orchestrator that keeps no record of its own can still be rolled back, by `source`.
      const live = servesApp({ kind }) ? (built ?? release ?? ({} as Release)) : null;
      await write(async (tx, project) => {
        await tx.db.updateTable('projects').set({ live_id: id, slug }).where('id', '=', project.id).execute();
        if (project.slug && project.slug !== slug) await markSlugUnserved(tx, project.slug);
        await markReleasing(tx, live, true);
        await alongside?.(tx, project);
        await markRouteChanged(tx, project.id);
      });
      release = live;
      promoted = true;
    },

    abort: () => aborted.abort(),

    finish(failure) {
      buffer.add(filter.end());
      return write((tx, project) => {
        if (project.live_id === id || !failure) return finish(publishing, tx, project, id, { status: 'succeeded' });
        const error = { ...failure, message: filter.clean(failure.message), stage };
        return finish(publishing, tx, project, id, { status: 'failed', error });
      });
    },

    handBack() {
      return write(async (tx, project) => {
        await tx.db
          .updateTable('projects')
          .set({ owner: null, heartbeat_at: null, claim_fence: project.claim_fence + 1 })
          .where('id', '=', project.id)
          .execute();
        await updateDeployment(tx)
          .set({ tries: tries - 1 })
          .execute();
        tx.announce('work');
      });
    },

    close: () => lease.end(),
  };
}
