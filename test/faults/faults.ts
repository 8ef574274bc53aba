import { setTimeout as delay } from 'node:timers/promises';
import { LEASE_MS } from './cluster.js';
import { randomFor } from './random.js';

const AT_ONCE = 2;
const SKEW_MS = 20 * 60_000;

/** Each one begins, lasts and is repaired. Those that take a member leave the other two alone. */
const FAULTS = {
  async kill({ member, ms }) {
    await member.stop('SIGKILL');
    await delay(ms);
    await member.start();
  },
  async pause({ member, ms }) {
    process.kill(member.server.pid, 'SIGSTOP');
    await delay(ms);
    process.kill(member.server.pid, 'SIGCONT');
  },
  async drop({ member, ms, harsh }) {
    member.network.drop();
    await delay(ms);
    member.network.mend({ silently: harsh });
  },
  async stall({ member, ms }) {
    member.network.stall();
    await delay(ms);
    member.network.mend();
  },
  async skew({ member, ms, harsh }) {
    member.skew(harsh ? -SKEW_MS : SKEW_MS);
    await delay(ms + LEASE_MS);
    member.skew(0);
  },
  async postgres({ postgres, ms, harsh }) {
    await postgres.stop(harsh ? 'fast' : 'immediate');
    await delay(ms);
    await postgres.start();
  },
  async node({ worker, ms }) {
    await worker.stop();
    await delay(ms);
    await worker.start();
  },
};

/** Spreads the faults evenly over the run, by `progress` from 0 to 1, and resolves when the last is repaired. */
export async function injectFaults({ seed, cluster, history, signal, worker }, count, progress) {
  const random = randomFor(`${seed} faults`);
  const nextKind = random.deck({ kill: 1, pause: 1, drop: 1, stall: 1, skew: 1, postgres: 1, node: worker ? 1 : 0 });
  // Within the lease, past it, and so long that the gateway counts as silent.
  const nextMs = random.deck({ 200: 2, 1000: 2, [LEASE_MS + 700]: 3, [LEASE_MS + 6000]: 1 });
  const active = new Map();
  let failure: unknown;

  for (let index = 1; index <= count && !failure; index++) {
    const [kind, ms, harsh, member] = [nextKind(), Number(nextMs()), random.chance(0.3), random.pick(cluster.members)];
    const target = kind === 'postgres' || kind === 'node' ? kind : member.name;
    const mustWait = () => progress() < index / (count + 1) || active.has(target) || active.size >= AT_ONCE;
    while (mustWait() && !signal.aborted) await delay(20);
    if (signal.aborted) break;
    const fault = { kind, target, ms, harsh, start: Date.now(), end: Number.MAX_SAFE_INTEGER };
    history.faults.push(fault);
    const lasting = FAULTS[kind]({ ...cluster, worker, member, ms, harsh }).catch((error) => {
      failure ??= error;
    });
    active.set(
      target,
      lasting.then(() => {
        fault.end = Date.now();
        active.delete(target);
      }),
    );
  }
  await Promise.all(active.values());
  for (const { network } of cluster.members) network.mend();
  if (failure) throw failure;
}
