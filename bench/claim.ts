import { Logger, makeWorkerUtils } from 'graphile-worker';
import PgBoss from 'pg-boss';
import { openPublisher } from '../dist/index.js';
import { startPostgres } from '../test/support/postgres.js';
import { alternate, type Row, time } from './measure.js';

const ROUNDS = 5;
const CALLERS = 20;
/** Duplicates are spread over this many projects that are publishing. */
const BUSY = 50;

/** Each contender has a pool of ten connections to one PostgreSQL with its default durability. */
export default async function (): Promise<Row[]> {
  const postgres = await startPostgres();
  const connectionString = postgres.url;
  const publisher = await openPublisher({
    database: connectionString,
    secretKey: 'a secret key for this benchmark only',
  });
  const boss = await new PgBoss({ connectionString, max: 10, supervise: false, schedule: false }).start();
  const graphile = await makeWorkerUtils({ connectionString, maxPoolSize: 10, logger: new Logger(() => () => {}) });
  try {
    await boss.createQueue('publish', { name: 'publish', policy: 'stately' });
    await graphile.migrate();

    async function ours(project: string, expected: string, idempotencyKey?: string) {
      const { outcome } = await publisher.publish({ project, source: 'v1', idempotencyKey });
      if (outcome !== expected) throw new Error(`Expected ${expected}, not ${outcome}.`);
    }
    const peers = {
      'pg-boss': (key: string) => boss.send('publish', { source: 'v1' }, { singletonKey: key }),
      'graphile-worker': (key: string) =>
        graphile.addJob('publish', { source: 'v1' }, { jobKey: key, jobKeyMode: 'unsafe_dedupe' }),
    };

    const fresh = await rates(1000, (round, call) => `new ${round} ${call}`, {
      ...peers,
      ours: (key) => ours(key, 'accepted'),
    });
    const duplicates = await rates(3000, (_, call) => `new 0 ${call % BUSY}`, {
      ...peers,
      ours: (key) => ours(key, 'busy'),
      keyed: (key) => ours(key, 'busy', crypto.randomUUID()),
    });

    const faster = (measured: Record<string, number>) =>
      Object.keys(peers)
        .map((name) => ({ name, value: measured[name] }))
        .sort((a, b) => b.value - a.value)[0];
    return [
      {
        work: 'duplicate publishes answered',
        unit: '/s',
        ours: duplicates.ours,
        peer: faster(duplicates),
        goal: { atLeast: 2 },
      },
      {
        work: 'duplicates that each record an idempotency key',
        unit: '/s',
        ours: duplicates.keyed,
        peer: faster(duplicates),
      },
      {
        work: 'new publishes accepted, each creating its project',
        unit: '/s',
        ours: fresh.ours,
        peer: faster(fresh),
        goal: { atLeast: 0.5 },
      },
    ];
  } finally {
    await Promise.all([publisher.close(), boss.stop({ graceful: false }), graphile.release()]);
    await postgres.remove();
  }
}

function rates(
  calls: number,
  keyOf: (round: number, call: number) => string,
  contenders: Record<string, (key: string) => Promise<unknown>>,
) {
  const rateOf = (ask: (key: string) => Promise<unknown>) => async (round: number) => {
    let made = 0;
    const caller = async () => {
      while (made < calls) await ask(keyOf(round, made++));
    };
    return (1000 * calls) / (await time(() => Promise.all(Array.from({ length: CALLERS }, caller))));
  };
  return alternate(ROUNDS, Object.fromEntries(Object.entries(contenders).map(([name, ask]) => [name, rateOf(ask)])));
}
