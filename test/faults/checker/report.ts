import { groupBy, timelineOf } from './timeline.js';

const SHOWN = 5;

const tally = (items, keyOf) =>
  [...groupBy(items, keyOf)]
    .map(([key, { length }]) => `${length} ${key}`)
    .sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10));
const line = (title, items, keyOf) => `${title.padEnd(12)}${items.length}: ${tally(items, keyOf).join(', ')}`;

/** What a run did, and what the checker made of it. */
export function report(history, results) {
  const { deployments, deploymentsOf, requests, faults, visits, emails, builds, start, end } = timelineOf(history);
  const all = [...deployments.values()];
  const publishes = all.filter(({ kind }) => kind === 'publish');
  const longest = all.reduce((most, { created, ended }) => Math.max(most, (ended?.at ?? end) - created.at), 0);
  const violations = results.flatMap((result) => result.violations);
  const lines = [
    `${deploymentsOf.size} projects, ${Math.round((end - start) / 1000)} s`,
    line('Faults', faults, ({ kind }) => kind),
    line('Requests', requests, ({ body }) => body.code ?? (body.alreadyLive ? 'already live' : 'accepted')),
    line('Publishes', publishes, ({ version }) => version?.kind),
    line('Deployments', all, ({ status }) => status),
    `${' '.repeat(12)}${all.length - publishes.length} rollbacks, ${all.filter(({ pickUps }) => pickUps.length > 1).length} picked up again, the longest ${(longest / 1000).toFixed(1)} s`,
    line('Visits', visits, ({ status }) => (status ? `got ${status}` : 'got no answer')),
    `${builds.length} builds reported themselves, and ${emails.length} emails came.`,
  ];
  for (const [promise, rules] of groupBy(results, (result) => result.promise)) {
    lines.push('', promise);
    for (const { rule, checked, excuses, violations } of rules) {
      lines.push(
        `  ${violations.length > 0 ? 'BROKEN' : 'held  '} ${String(checked).padStart(7)} checked  ${rule}`,
        ...tally(excuses, (reason) => `excused: ${reason}`).map((text) => `${' '.repeat(28)}${text}`),
        ...violations.slice(0, SHOWN).map((text) => `${' '.repeat(28)}${text}`),
      );
    }
  }
  return [...lines, '', `${violations.length} violations`].join('\n');
}
