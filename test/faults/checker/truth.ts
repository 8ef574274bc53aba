import { KEPT_RELEASES, LEASE_MS } from '../cluster.js';
import { isFinal, overlaps } from './timeline.js';
import { broken, excused, HELD, heldIf } from './verdicts.js';

/** A query on a connection that was lost without a word fails only after this long. */
const QUERY_TIMEOUT_MS = 15_000;
const FAILURES = { brokenSettings: 'invalid_settings', brokenBuild: 'build_failed', brokenApp: 'start_failed' };

const describe = ({ project, action, to, status, body }) =>
  `${project}: ${to} answered ${action} with ${status} ${JSON.stringify(body).slice(0, 400)}`;

export const truth = {
  *'a refusal is "in progress", or "unavailable", and never a fault'({ calls, deployments, promotionsOf }) {
    const isPruned = ({ id, project, end }) =>
      promotionsOf.get(project).filter(({ number, ended }) => number > deployments.get(id).number && ended?.at < end)
        .length >= KEPT_RELEASES;
    for (const call of calls.filter(({ status }) => status >= 300)) {
      const { code } = call.body;
      const isTrue =
        code === 'release_unavailable' ? isPruned(call) : ['publish_in_progress', 'unavailable'].includes(code);
      yield heldIf(isTrue, () => describe(call));
    }
  },

  *'"in progress" names the running deployment, and says if it has the same files'({ requests, deployments }) {
    for (const request of requests.filter(({ body }) => body.code === 'publish_in_progress')) {
      const { deploymentId, sameInputs } = request.body;
      const named = deployments.get(deploymentId);
      const wasRunning = named?.project === request.project && named.claimed?.at <= request.end + 1;
      // A rollback asks for one build, so the same files need not be the same inputs.
      const compares = request.action === 'publish' || sameInputs;
      yield heldIf(
        wasRunning &&
          named.toldEndedAt >= request.start &&
          (!compares || sameInputs === (named.source === request.source)) &&
          (sameInputs || request.ifBusy === 'reject'),
        () => describe(request),
      );
    }
  },

  *'"already live" is said only of files that are'({ requests, deployments, promotionsOf }) {
    for (const request of requests.filter(({ body }) => body.alreadyLive)) {
      const named = deployments.get(request.body.deployment.id);
      const replaced = promotionsOf
        .get(request.project)
        ?.some(({ number, toldEndedAt }) => number > named?.number && toldEndedAt < request.start);
      yield heldIf(named?.source === request.source && named.promoted?.at <= request.end + 1 && !replaced, () =>
        describe(request),
      );
    }
  },

  *'a final status never changes, in the database or in an answer'({ statuses, calls, deployments }) {
    for (const { old, new: now } of statuses)
      yield heldIf(!isFinal(old.status), () => `${old.id} went from ${old.status} to ${now.status}`);
    for (const call of calls.filter(({ body }) => body?.deployment)) {
      const { id, status } = call.body.deployment;
      const known = deployments.get(id);
      yield heldIf(isFinal(status) ? known?.status === status : known?.toldEndedAt >= call.start, () => describe(call));
    }
  },

  *'what succeeded was promoted, and what was promoted succeeded'({ deployments }) {
    for (const { id, status, promoted, version } of deployments.values()) {
      if (status !== 'succeeded' && !promoted) continue;
      yield heldIf(
        status === 'succeeded' && promoted && !FAILURES[version?.kind],
        () => `${id}, a ${version?.kind}, is ${status} and was ${promoted ? '' : 'not '}promoted`,
      );
    }
  },

  *'only broken files fail, and for their own reason'({ deployments, faults }) {
    for (const { id, project, status, error, version, pickUps } of deployments.values()) {
      if (status !== 'failed') continue;
      const lostTries = pickUps.slice(1).map(({ at }, index) => ({ start: pickUps[index].at, end: at }));
      const wasHit = (span) => faults.some((fault) => fault.kind !== 'skew' && overlaps(span, withAftermath(fault)));
      if (error.code === FAILURES[version?.kind]) yield HELD;
      else if (error.code === 'interrupted' && lostTries.filter(wasHit).length >= 3)
        yield excused('faults ended three tries');
      else yield broken(`${project}: ${id}, a ${version?.kind}, failed with ${error.code}: ${error.message}`);
    }
  },

  *'only what a client cancelled is cancelled'({ deployments, calls }) {
    const asked = new Set(calls.filter(({ action }) => action === 'cancel').map(({ id }) => id));
    for (const { id, status } of deployments.values())
      if (status === 'cancelled') yield heldIf(asked.has(id), () => `nobody cancelled ${id}`);
  },
};

const withAftermath = ({ kind, harsh, start, end }) => ({
  start,
  end: end + LEASE_MS + (kind === 'drop' && harsh ? QUERY_TIMEOUT_MS : 0),
});
