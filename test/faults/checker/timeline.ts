import { GATEWAY_SILENT_MS } from '../audit.js';

const FINAL = ['succeeded', 'failed', 'cancelled', 'superseded'];
const NEVER = Number.POSITIVE_INFINITY;

export const isFinal = (status) => FINAL.includes(status);
export const overlaps = (one, other) => one.start <= other.end && other.start <= one.end;
/** Owners and gateways are called `<data folder>/<instance>`. */
export const memberOf = (id) => id?.split('/').at(-1);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/**
 * Arranges a history for the rules. A trigger fires before its commit, so its time proves only that nobody saw the
 * change earlier. That a change was visible by some time is known from `toldEndedAt`, when a client had heard of it.
 */
export function timelineOf(history) {
  const rows = groupBy(history.audit, ({ what }) => what);
  const [claims, created, statuses, addresses, gaps] = ['project', 'created', 'status', 'addresses', 'silence'].map(
    (what) => rows.get(what) ?? [],
  );
  const names = new Map(claims.map((row) => [row.new.id, row.new.name]));
  const versions = new Map(history.versions.map((version) => [version.source, version]));
  const deployments = new Map(
    created.map((row) => [
      row.new.id,
      {
        ...row.new,
        project: names.get(row.new.project_id),
        version: versions.get(row.new.source),
        created: row,
        pickUps: [],
        toldEndedAt: NEVER,
      },
    ]),
  );

  for (const row of statuses) {
    const deployment = deployments.get(row.new.id);
    if (deployment.ended || !isFinal(row.new.status)) continue;
    const { status, superseded_by, error, warnings } = row.new;
    const behind = JSON.parse(warnings).find(({ code }) => code === 'gateways_behind');
    deployment.gatewaysBehind = behind?.message.match(/\w+\/\w+/g).map(memberOf) ?? [];
    Object.assign(deployment, { ended: row, status, superseded_by, error: JSON.parse(error) });
  }
  for (const row of claims) {
    const holder = deployments.get(row.new.claim_id);
    if (holder) holder.claimed ??= row;
    if (holder && row.new.owner && row.new.claim_fence !== row.old.claim_fence) holder.pickUps.push(row);
  }
  const promotions = claims
    .filter((row) => row.new.live_id !== row.old.live_id)
    .map((row) => Object.assign(deployments.get(row.new.live_id), { promoted: row }));
  for (const { body, end } of history.calls) {
    const deployment = isFinal(body?.deployment?.status) && deployments.get(body.deployment.id);
    if (deployment) deployment.toldEndedAt = Math.min(deployment.toldEndedAt, end);
  }

  const silences = [
    ...gaps.map((row) => ({ ...row.old, end: row.at })),
    ...history.gateways.map((row) => ({ ...row, end: NEVER })),
  ].map(({ id, seen_at, end }) => ({ gateway: memberOf(id), start: seen_at + GATEWAY_SILENT_MS, end }));

  return {
    ...history,
    claims,
    statuses,
    silences,
    healthChecksOf: groupBy(history.healthChecks, ({ gateway }) => gateway),
    deployments,
    deploymentsOf: groupBy(deployments.values(), ({ project }) => project),
    promotionsOf: groupBy(promotions, ({ project }) => project),
    addressesOf: groupBy(addresses, (row) => names.get(row.new.project_id)),
    /** Answered requests for the claim. */
    requests: history.calls.filter(({ action, status }) => ['publish', 'rollback'].includes(action) && status),
  };
}
