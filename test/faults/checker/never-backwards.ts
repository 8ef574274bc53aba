import { excuseForLagging } from './lagging.js';
import { memberOf } from './timeline.js';
import { broken, excused, HELD, heldIf } from './verdicts.js';

export const neverBackwards = {
  *'only the owner of the claim promotes'({ claims }) {
    for (const { old, new: now, by } of claims) {
      if (old.live_id === now.live_id) continue;
      yield heldIf(
        now.live_id === old.claim_id && by === memberOf(old.owner),
        () => `${now.name}: ${by} promoted ${now.live_id} while the claim was ${old.claim_id}, owned by ${old.owner}`,
      );
    }
  },

  *'each live deployment is newer than the one before'({ promotionsOf }) {
    for (const [project, promotions] of promotionsOf) {
      for (const [index, { id, created }] of promotions.slice(1).entries()) {
        const before = promotions[index];
        yield heldIf(created.seq > before.created.seq, () => `${project}: ${id} replaced the newer ${before.id}`);
      }
    }
  },

  *'a deployment is superseded only by a later request'({ deployments, calls }) {
    for (const { id, project, status, superseded_by, created, ended } of deployments.values()) {
      if (status !== 'superseded') continue;
      const by = deployments.get(superseded_by);
      // Asking for the running files again drops the follow-up. A try that went unanswered may have arrived at any time.
      const isRevert = (call) =>
        call.source === by.source &&
        call.ifBusy === 'queue' &&
        call.start <= ended.at &&
        (call.end + 1 >= created.at || !call.status || call.status === 503);
      yield heldIf(
        by?.project === project && (by.created.seq > created.seq || calls.some(isRevert)),
        () => `${project}: ${id} was superseded by the older ${superseded_by}`,
      );
    }
  },

  *'visitors get nothing older than what had succeeded'(timeline) {
    const { visits, promotionsOf } = timeline;
    for (const visit of visits) {
      const { gateway, project, start, end, status, text } = visit;
      if (status !== 200 && status !== 404) continue;
      const promotions = promotionsOf.get(project) ?? [];
      const served = promotions.findLastIndex(
        ({ version, promoted }) => version?.name === text && promoted.at <= end + 1,
      );
      const missed = promotions.slice(served + 1).filter(({ ended }) => ended?.at < start);
      const excuse = missed.length > 0 && excuseForLagging(timeline, visit, missed);
      if (status === 200 && served < 0) yield broken(`${project}: ${gateway} served "${text}", which was never live`);
      else if (missed.length === 0) yield HELD;
      else if (excuse) yield excused(excuse);
      else
        yield broken(
          `${project}: ${gateway} served ${status === 200 ? text : 404} after ${missed.at(-1).id} succeeded`,
        );
    }
  },
};
