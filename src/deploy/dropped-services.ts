import { planSource } from '../build/plan-source.js';
import type { Claim } from '../claim/claim.js';
import { roleOf } from '../contract/service-text.js';
import { ShiponceError } from '../errors/error.js';
import { outlineOf } from '../projects/services.js';
import type { Service } from '../releases/service.js';
import type { Deployed } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';

type Part = Service & { site?: object };

const isAlike = (old: Part, next: Part) => old.type === next.type && !old.site === !next.site;

/** The ways in which a new service can take a live one's place, the surest first. */
const SUCCEEDS: ((old: Part, next: Part) => boolean)[] = [
  (old, next) => isAlike(old, next) && old.name === next.name,
  (old, next) =>
    isAlike(old, next) &&
    (old.type === 'web' ? old.path === next.path : !!old.start?.label && old.start.label === next.start?.label),
  (old, next) => isAlike(old, next) && old.type === 'web',
  // A server can serve the pages that a site did, but a site cannot do a server's work.
  (old, next) => !!old.site && next.type === 'web' && old.path === next.path,
];

/** The live services that have no successor. One that is only renamed or moved has one. */
export function droppedServices(live: Part[], planned: Part[]): Part[] {
  const [dropped, free] = [new Set(live), new Set(planned)];
  for (const succeeds of SUCCEEDS) {
    for (const old of dropped) {
      const successor = [...free].find((next) => succeeds(old, next));
      if (successor && free.delete(successor)) dropped.delete(old);
    }
  }
  return [...dropped];
}

export function describeDropped(dropped: Part[], planned: Part[]): string {
  const list = (parts: Part[]) => parts.map((part) => `"${part.name}" (${roleOf(outlineOf(part))})`).join(', ');
  return `These files would take the live ${list(dropped)} away, as they hold only ${list(planned)}.`;
}

/** It runs under the claim, so a publish that waited is compared with what is live when its turn comes. */
export async function refuseDroppedServices(
  hosting: Hosting,
  claim: Claim<string>,
  live: Deployed | undefined,
): Promise<void> {
  if (!claim.options.keepServices || !live || claim.source === null) return;
  const { plan } = await planSource(hosting, claim, claim.source, live.release.services);
  const dropped = droppedServices(live.release.services, plan.services);
  if (dropped.length === 0) return;
  const fix = `Send the whole app, or only the changes with deployment ${live.deploymentId} as their base. If the user wants that part gone, publish again with allowDroppedServices.`;
  throw new ShiponceError('drop_not_confirmed', `${describeDropped(dropped, plan.services)} Nothing was changed.`, {
    service: dropped[0]?.name,
    diagnosis: { fix },
  });
}
