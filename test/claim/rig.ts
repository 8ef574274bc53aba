import { onTestFinished } from 'vitest';
import { holdClaim } from '../../src/claim/claim.js';
import { pickUp } from '../../src/claim/pick-up.js';
import { publish } from '../../src/claim/publish.js';
import { startWorker } from '../../src/claim/worker.js';
import { newId } from '../../src/database/ids.js';
import { readDeployment } from '../../src/projects/deployment-views.js';
import { RESERVED_SLUGS } from '../../src/projects/slugs.js';
import { Keyring } from '../../src/secrets/keyring.js';
import { testDatabase } from '../support/databases.js';

export const SECRET_KEY = 'a secret key that only these tests use';
export const shop = { accountId: 'admin', project: 'shop' };

/** The claim on a real database, with the worker's steps in the test's hands. */
export async function rig(dialect, settings = {}) {
  const database = await testDatabase(dialect);
  const { db } = database;
  const finals = [];
  const publishing = {
    database,
    keyring: new Keyring(SECRET_KEY),
    heartbeatMs: 100_000,
    leaseMs: 300_000,
    slugHoldMs: 60_000,
    reservedSlugs: new Set(RESERVED_SLUGS),
    urlOf: (slug) => `http://${slug}.localhost`,
    onFinal: async (_tx, _project, deployment) => void finals.push(deployment.id),
    ...settings,
  };

  const press = (source, more = {}) => publish(publishing, { ...shop, source, trust: 'admin-token', ...more });

  /** Picks up a claim as a worker would. */
  async function take(owner = newId('w'), seeker = {}) {
    const picked = await pickUp(publishing, { owner, working: [], canBuild: true, ...seeker });
    const claim = picked && holdClaim(publishing, picked);
    if (claim) onTestFinished(claim.close);
    return claim;
  }

  async function complete(claim) {
    await claim.promote({ builtFrom: claim.source, by: claim.deploymentId });
    await claim.finish();
    claim.close();
  }

  async function goLive(source, more) {
    const { deployment } = await press(source, more);
    await complete(await take());
    return deployment;
  }

  return {
    publishing,
    database,
    finals,
    press,
    take,
    complete,
    goLive,
    read: (id) => readDeployment(database, id, publishing.urlOf),
    row: (name = 'shop') => db.selectFrom('projects').selectAll().where('name', '=', name).executeTakeFirst(),
    /** As if every owner had last been heard this long ago. */
    silence: (ms = 600_000) =>
      db
        .updateTable('projects')
        .set({ heartbeat_at: database.fromNow(-ms) })
        .where('owner', 'is not', null)
        .execute(),
    addAccount: (id) => db.insertInto('accounts').values({ id, name: id, created_at: 0 }).execute(),
    work(deploy, options = {}) {
      const errors = [];
      const worker = startWorker(publishing, {
        orchestrator: { deploy },
        owner: newId('w'),
        parallelBuilds: 4,
        onError: (error) => errors.push(error),
        ...options,
      });
      onTestFinished(worker.stop);
      return { ...worker, errors };
    },
  };
}

export const untilAborted = (claim) =>
  new Promise((_, reject) => {
    claim.signal.throwIfAborted();
    claim.signal.addEventListener('abort', () => reject(claim.signal.reason));
  });

export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
