// Counts deploys under simultaneous publishes, with the claim and with the faulty way that it replaces.
// Usage: npm run repro [-- postgres://...]. On PostgreSQL it works in a schema of its own, and drops it afterwards.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import pg from 'pg';
import { openDatabase } from '../dist/database/open.js';
import { openPublisher } from '../dist/index.js';

const TEN_MINUTES = 600_000;
const secretKey = randomBytes(32).toString('hex');

async function scratchDatabase(url) {
  if (!url) {
    const folder = await mkdtemp(join(tmpdir(), 'shiponce-repro-'));
    return { location: join(folder, 'repro.db'), remove: () => rm(folder, { recursive: true }) };
  }
  const schema = `repro_${randomBytes(6).toString('hex')}`;
  const pool = new pg.Pool({ connectionString: url });
  await pool.query(`create schema ${schema}`);
  const location = new URL(url);
  location.searchParams.set('options', `-c search_path=${schema}`);
  return { location: location.href, remove: () => pool.query(`drop schema ${schema} cascade`).then(() => pool.end()) };
}

/** Stands in for the hosting: counts deploys, and holds each open until every press has had its answer. */
function countingOrchestrator() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const orchestrator = {
    deploys: 0,
    open,
    async deploy() {
      orchestrator.deploys++;
      await opened;
    },
  };
  return orchestrator;
}

async function withTheClaim(location, { presses, source, afterSilence }) {
  const orchestrator = countingOrchestrator();
  const front = await openPublisher({ database: location, secretKey });
  let silent;
  if (afterSilence) {
    silent = (await front.publish({ project: 'shop', source: 'abandoned' })).deployment.id;
    await database.db.updateTable('deployments').set({ status: 'building' }).where('id', '=', silent).execute();
    await database.db
      .updateTable('projects')
      .set({ owner: 'dead', heartbeat_at: database.fromNow(-TEN_MINUTES) })
      .execute();
  }
  const answers = await Promise.all(Array.from({ length: presses }, () => front.publish({ project: 'shop', source })));
  const worker = await openPublisher({ database: location, secretKey, orchestrator });
  orchestrator.open();
  const ends = await Promise.all(answers.map((answer) => front.wait(answer.deploymentId ?? answer.deployment.id)));
  const told = answers.map(
    (answer, index) =>
      `${answer.outcome === 'busy' ? 'publish_in_progress' : answer.outcome}, then ${ends[index].status}`,
  );
  if (silent) told.push(`the silent one is ${(await front.deployment(silent)).status}`);
  await Promise.all([worker.close(), front.close()]);
  return { deploys: orchestrator.deploys, told };
}

/** The faulty way: mark whatever is running as failed, then start. */
async function theFaultyWay({ presses, afterSilence }) {
  const orchestrator = countingOrchestrator();
  const run = (query) => query.execute(database.db);
  await run(sql`delete from faulty_deployments`);
  if (afterSilence) await run(sql`insert into faulty_deployments values (-1, 'building')`);
  const deploying = await Promise.all(
    Array.from({ length: presses }, async (_, id) => {
      await database.transaction(async ({ db }) => {
        await sql`update faulty_deployments set status = 'failed' where status = 'building'`.execute(db);
        await sql`insert into faulty_deployments values (${id}, 'building')`.execute(db);
      });
      return { done: orchestrator.deploy() };
    }),
  );
  orchestrator.open();
  await Promise.all(deploying.map(({ done }) => done));
  return orchestrator.deploys;
}

const scratch = await scratchDatabase(process.argv[2] ?? process.env.SHIPONCE_DATABASE_URL);
const database = await openDatabase(scratch.location);
try {
  await sql`create table faulty_deployments (id integer, status text)`.execute(database.db);
  console.log(`Database: ${database.dialect}`);
  for (const [title, round] of [
    ['Three simultaneous first publishes', { presses: 3, source: 'first' }],
    ['Three simultaneous republishes of a live app', { presses: 3, source: 'second' }],
    [
      'A publish after a build has had no heartbeat for ten minutes',
      { presses: 1, source: 'third', afterSilence: true },
    ],
  ]) {
    const { deploys, told } = await withTheClaim(scratch.location, round);
    console.log(
      `\n${title}\n  deploys with the claim: ${deploys}\n  deploys the faulty way: ${await theFaultyWay(round)}`,
    );
    for (const line of told) console.log(`  - ${line}`);
    if (deploys !== 1) process.exitCode = 1;
  }
} finally {
  await database.close();
  await scratch.remove();
}
