import { once } from 'node:events';
import { expect, test } from 'vitest';
import { holdLease, LeaseLost, withLease } from '../../src/database/lease.js';
import { gate } from '../claim/rig.js';

const away = () => Promise.reject(new Error('away'));

test('a lease outlasts failed renewals, and is lost when one finds it taken', async () => {
  const answers = [async () => true, away, away, async () => true, async () => false];
  const { signal } = holdLease({ lengthMs: 60_000, renewEveryMs: 1, renew: () => answers.shift()() });
  await once(signal, 'abort');
  expect(answers).toEqual([]);
  expect(signal.reason).toBeInstanceOf(LeaseLost);
});

test('a renewal puts the expiry off', async () => {
  const takenAt = performance.now() - 59_500;
  const { signal, end } = holdLease({ lengthMs: 60_000, takenAt, renew: async () => true });
  await once(holdLease({ lengthMs: 60_100, takenAt, renew: away }).signal, 'abort');
  expect(signal.aborted).toBe(false);
  await end();
});

test.each([
  ['fail', away],
  ['hang', () => new Promise(() => {})],
])('a lease is lost after its length when renewals %s', async (_, renew) => {
  const { signal } = holdLease({ lengthMs: 30, renew });
  await once(signal, 'abort');
  expect(signal.reason).toBeInstanceOf(LeaseLost);
});

test('work under a lease settles only after the renewal that is under way', async () => {
  const [began, answered] = [gate(), gate()];
  const events = [];
  async function renew() {
    began.open();
    await answered.opened;
    events.push('renewed');
    return true;
  }
  const settled = withLease({ lengthMs: 60_000, renewEveryMs: 1, renew }, () => began.opened).then(() =>
    events.push('settled'),
  );
  await began.opened;
  setImmediate(answered.open);
  await settled;
  expect(events).toEqual(['renewed', 'settled']);
});
