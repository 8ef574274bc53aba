import { groupBy } from './timeline.js';
import { heldIf } from './verdicts.js';

/** Whether the earlier deployment was still unfinished when the transaction that made the later one committed. */
const outlasts = ({ ended }, { created }) => !ended || (ended.seq > created.seq && ended.tx !== created.tx);

export const once = {
  *'a claim passes on only when its deployment ends'({ claims, deployments }) {
    for (const { old, new: now, tx } of claims) {
      if (!old.claim_id || old.claim_id === now.claim_id) continue;
      yield heldIf(
        deployments.get(old.claim_id)?.ended?.tx === tx,
        () => `${now.name}: ${now.claim_id} got the claim while ${old.claim_id} had it`,
      );
    }
  },

  *'files that are under way or live are not deployed again'({ deploymentsOf, promotionsOf }) {
    for (const [project, all] of deploymentsOf) {
      for (const deployment of all.filter(({ kind }) => kind === 'publish')) {
        const { seq } = deployment.created;
        const before = all.filter(({ created }) => created.seq < seq);
        const idle = before.every(({ ended }) => ended?.seq < seq);
        const live = promotionsOf.get(project)?.findLast(({ promoted }) => promoted.seq < seq);
        const rivals = idle ? [live] : before.filter((earlier) => outlasts(earlier, deployment));
        const twin = rivals.find((rival) => rival?.source === deployment.source);
        yield heldIf(!twin, () => `${project}: ${deployment.id} repeats ${twin.id}`);
      }
    }
  },

  *'an idempotency key names one deployment'({ requests }) {
    const named = requests.filter(({ key, body }) => key && (body.deployment || body.sameInputs));
    for (const [key, answers] of groupBy(named, ({ key }) => key)) {
      const ids = new Set(answers.map(({ body }) => body.deployment?.id ?? body.deploymentId));
      if (answers.length > 1) yield heldIf(ids.size === 1, () => `${key} was answered with ${[...ids].join(' and ')}`);
    }
  },

  *'a build runs once for each pick-up at most'({ builds, deployments }) {
    const ofVersion = groupBy(deployments.values(), ({ kind, version }) => kind === 'publish' && version?.name);
    for (const [name, runs] of groupBy(builds, (name) => name)) {
      const pickUps = (ofVersion.get(name) ?? []).flatMap(({ pickUps }) => pickUps).length;
      yield heldIf(runs.length <= pickUps, () => `${name} was built ${runs.length} times for ${pickUps} pick-ups`);
    }
  },
};
