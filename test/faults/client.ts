import { setTimeout as delay } from 'node:timers/promises';
import { callerFor } from './caller.js';
import { randomFor } from './random.js';
import { makeVersion } from './versions.js';

const ACTIONS = { once: 5, burst: 4, rivals: 1, queue: 4, revert: 1, cancel: 2, replace: 1, rollback: 2, lateRetry: 1 };

/** The user of one project. Each action sends one or more requests, and follows what they name to the end. */
export function clientFor(world, project) {
  const { seed, history, journal, accepted, visitors } = world;
  const random = randomFor(`${seed} ${project.name}`);
  const api = callerFor(world, project, randomFor(`${seed} ${project.name} servers`));
  const [nextKind, nextAction] = [random.deck(project.kinds), random.deck(ACTIONS)];
  const succeeded = [];
  const keyed = [];
  let count = 0;

  function newVersion(kind = nextKind()) {
    const version = makeVersion(kind, `${project.name}-v${++count}`, journal);
    history.versions.push({ name: version.name, kind, source: version.source });
    return version;
  }
  const newKey = () => `${project.name}-k${++count}`;
  const anyIfBusy = () => random.pick(['reject', 'queue']);
  const times = (least, most, make) => Array.from({ length: random.between(least, most) }, (_, index) => make(index));

  async function follow(answering) {
    const answer = await answering;
    const id = answer.deployment?.id ?? answer.deploymentId;
    if (!id) return undefined;
    const { deployment } = await api.follow(id);
    if (deployment?.kind === 'publish') accepted.add(id);
    if (deployment?.status === 'succeeded' && !succeeded.some((known) => known.id === id)) {
      succeeded.push(deployment);
      visitors.announce(project.name, deployment.url);
    }
    return deployment;
  }

  function publish(version, options) {
    if (options.key) keyed.push([version, options]);
    return follow(api.publish(version, options));
  }

  const queueInTurn = (versions) =>
    versions.map((version, index) => {
      const options = { ifBusy: 'queue', key: newKey() };
      return delay(index * random.between(0, 30)).then(() => publish(version, options));
    });

  function publishAndCancel(version, beforeCancel) {
    const answering = api.publish(version, { ifBusy: 'queue', key: newKey() });
    async function cancel({ deployment }) {
      if (!deployment) return;
      const next = await beforeCancel(deployment);
      await api.cancel(deployment.id);
      await follow(next);
    }
    return [follow(answering), answering.then(cancel)];
  }

  const actions = {
    once: () => [publish(newVersion(), { ifBusy: anyIfBusy(), key: newKey() })],
    // A double click shares a key, a second tab has its own, and an agent may send none.
    burst() {
      const [version, ifBusy, shared] = [newVersion(), anyIfBusy(), newKey()];
      return times(3, 5, () => publish(version, { ifBusy, key: random.pick([shared, newKey(), undefined]) }));
    },
    rivals: () => times(2, 3, () => publish(newVersion(), { ifBusy: 'reject' })),
    queue: () => queueInTurn(times(2, 4, () => newVersion())),
    revert() {
      const first = newVersion();
      return queueInTurn([first, newVersion(), first]);
    },
    // Plain files race their cancel to the promotion. A build is still running when it comes.
    cancel: () =>
      project.kinds.builtSite
        ? publishAndCancel(newVersion('builtSite'), ({ id }) => api.begun(id))
        : publishAndCancel(newVersion(), () => ({})),
    replace: () => publishAndCancel(newVersion(), () => api.publish(newVersion(), { ifBusy: 'queue', key: newKey() })),
    rollback() {
      const target = random.pick(succeeded.slice(-4));
      const ifBusy = anyIfBusy();
      if (!target) return [];
      const clicks = times(1, 2, () => follow(api.rollback(target, { ifBusy, key: newKey() })));
      return random.chance(0.3) ? [...clicks, ...actions.once()] : clicks;
    },
    lateRetry: () => (keyed.length > 0 ? [follow(api.publish(...random.pick(keyed.slice(-20))))] : []),
  };

  return {
    async work(isDone) {
      // First publishes race for the project's row and its slug.
      await Promise.all(actions.burst());
      await Promise.all(actions.cancel());
      while (!isDone()) await Promise.all(actions[nextAction()]());
    },
    /** Publishes until one has run to its end: a request that was given up long ago can still supersede it. */
    async conclude(kind) {
      for (;;) {
        const deployment = await publish(newVersion(kind), { ifBusy: 'queue', key: newKey() });
        if (deployment?.status !== 'superseded') return deployment;
      }
    },
  };
}
