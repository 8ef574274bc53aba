import { describe, expect, onTestFinished, test } from 'vitest';
import { postgresUrl } from '../support/databases.js';
import { databaseBehindProxies } from './connections.js';

describe.skipIf(!postgresUrl)('processes on PostgreSQL', () => {
  /** Two connected databases, once each has begun to listen: beginning wakes every watcher. */
  async function pair() {
    const { open } = await databaseBehindProxies();
    const [sender, receiver] = [await open(), await open()];
    await untilHeard(sender, receiver);
    return { sender, receiver };
  }

  async function untilHeard(sender, receiver) {
    const heard = listen(receiver, 'certificates');
    const unannounced = listen(receiver, 'accounts');
    await expect
      .poll(() => {
        sender.announce('certificates');
        return heard.count - unannounced.count;
      })
      .toBeGreaterThan(0);
  }

  function listen({ signals }, topic, key) {
    const heard = { count: 0 };
    onTestFinished(signals.on(topic, () => heard.count++, key));
    return heard;
  }

  test('wake each other for what was committed, and for nothing else', async () => {
    const { sender, receiver } = await pair();
    const [committed, undone, other] = ['d1', 'd2', 'd3'].map((id) => listen(receiver, 'deployment', id));
    const failing = sender.transaction(async (tx) => {
      tx.announce('deployment', 'd2');
      throw new Error('undone');
    });
    await expect(failing).rejects.toThrow('undone');
    await sender.transaction(async (tx) => tx.announce('deployment', 'd1'));
    await expect.poll(() => committed.count).toBe(1);
    expect([undone.count, other.count]).toEqual([0, 0]);
  });

  test('pass on more notices at once than one NOTIFY can hold', async () => {
    const { sender, receiver } = await pair();
    const ids = Array.from({ length: 1000 }, (_, index) => `d${String(index).padStart(20, '0')}`);
    const heard = ids.map((id) => listen(receiver, 'deployment', id));
    for (const id of ids) sender.announce('deployment', id);
    await expect.poll(() => heard.filter(({ count }) => count === 1).length).toBe(ids.length);
  });

  test('look at everything again after a lost connection, and hear each other once more', async () => {
    const { sender, receiver } = await pair();
    const missed = listen(receiver, 'routes');
    receiver.network.drop(({ listens }) => listens);
    sender.announce('routes');
    await expect.poll(receiver.network.hasLostTraffic).toBe(true);
    expect(missed.count).toBe(0);
    receiver.network.mend();
    await expect.poll(() => missed.count).toBeGreaterThan(0);
    await untilHeard(sender, receiver);
  });
});
