import { PATIENCE_MS } from '../caller.js';
import { LEASE_MS } from '../cluster.js';
import { heldIf } from './verdicts.js';

export const neverStuck = {
  *'a claim is taken from its owner only after a lease of silence'({ claims, deployments }) {
    for (const { old, new: now, at, tx } of claims) {
      if (!old.owner) continue;
      const { status, ended } = deployments.get(old.claim_id) ?? {};
      const pickedUp = now.owner && now.owner !== old.owner;
      if (!pickedUp && !(status === 'superseded' && ended.tx === tx)) continue;
      const silence = Math.ceil(at - old.heartbeat_at);
      yield heldIf(silence >= LEASE_MS, () => `${now.name}: ${old.claim_id} was taken after ${silence} ms of silence`);
    }
  },

  *[`a deployment ends within ${PATIENCE_MS / 1000} s`]({ deployments, end }) {
    for (const { id, created, ended } of deployments.values()) {
      const ms = (ended?.at ?? end) - created.at;
      yield heldIf(ms <= PATIENCE_MS, () => `${id} took ${Math.round(ms / 1000)} s`);
    }
  },

  *'every project can be published after the faults'({ closing }) {
    for (const { project, status } of closing)
      yield heldIf(status === 'succeeded', () => `the last publish of ${project} is ${status ?? 'unfinished'}`);
  },
};
