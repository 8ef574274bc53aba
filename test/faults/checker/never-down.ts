import { overlaps } from './timeline.js';
import { broken, excused, HELD } from './verdicts.js';

export const neverDown = {
  // A 404 says that the gateway has missed a first publish, which is for the rule on what visitors get.
  *'visitors of a surviving gateway and instance get no error'({
    visits,
    faults,
    silences,
    addressesOf,
    workerAddress,
  }) {
    const wasOnWorker = ({ project, start, end }) => {
      const onWorker = (addressesOf.get(project) ?? []).filter((row) =>
        row.new.addresses.includes(`"${workerAddress}:`),
      );
      const stop = faults.findLast((fault) => fault.kind === 'node' && overlaps(fault, { start, end }));
      return stop && onWorker.some(({ at }) => at <= end);
    };
    for (const visit of visits) {
      const { gateway, project, status, text } = visit;
      const wasKilled = (fault) => fault.kind === 'kill' && fault.target === gateway && overlaps(fault, visit);
      // A gateway that is cut off has its instances kept for it, so its 502 is never put down to a node.
      const wasCutOff = () => silences.some((silence) => silence.gateway === gateway && overlaps(silence, visit));
      if (status === 200 || status === 404) yield HELD;
      else if (!status && faults.some(wasKilled)) yield excused('the gateway was killed under the request');
      else if (status === 502 && wasOnWorker(visit) && !wasCutOff()) yield excused("the instance's node was stopped");
      else yield broken(`${project}: ${gateway} gave ${status ?? 'no answer'} at ${visit.start}: ${text}`);
    }
  },
};
