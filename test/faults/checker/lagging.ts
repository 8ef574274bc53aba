import { GATEWAY_SILENT_MS } from '../audit.js';
import { overlaps } from './timeline.js';

/** The first health check to fail may begin this long after the visit. */
const CHECK_MS = 250;

/** Why a visit may have missed these deployments, if it may: all of them named its gateway, and no balancer was misled. */
export function excuseForLagging({ healthChecksOf, silences }, { gateway, start, end }, missed) {
  if (!missed.every(({ gatewaysBehind }) => gatewaysBehind.includes(gateway))) return undefined;
  const [{ promoted, ended }] = missed;

  const checks = healthChecksOf
    .get(gateway)
    .filter((each) => overlaps(each, { start: promoted.at, end: end + CHECK_MS }));
  const passedSince = checks.some((each) => each.passed && each.start > ended.at && each.end < start);
  if (!passedSince && checks.some(({ passed }) => !passed)) return 'the gateway was named, and its health check failed';

  // It last looked at the others within a few seconds of its own last report.
  const own = silences.findLast((silence) => silence.gateway === gateway && silence.start <= ended.at);
  const lastLook = own && { start: own.start - 2 * GATEWAY_SILENT_MS, end: own.start };
  const seemedGone = (other) => silences.some((silence) => silence.gateway === other && overlaps(silence, lastLook));
  if (own && [...healthChecksOf.keys()].every((other) => other === gateway || seemedGone(other)))
    return 'the gateway was named, and knew of no other';
  return undefined;
}
