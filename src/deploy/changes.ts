import { isDeepStrictEqual } from 'node:util';
import type { Claim } from '../claim/claim.js';
import { keepsRunning, type ReleasedService } from '../releases/release.js';
import { type Deployed, serviceNamed, specOf } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';

/** What a deployment has to do, given what is live. */
export interface Changes {
  /** The ids of live instances that go on as they are. */
  kept: string[];
  /** Services that get a new instance. */
  toStart: ReleasedService[];
  /** Services whose release command runs. */
  toPrepare: ReleasedService[];
  /** Live services that have an instance now and will not keep it. */
  outgoing: ReleasedService[];
}

export async function changesOf(
  { database, runtime }: Hosting,
  { builds, options }: Claim<string>,
  next: Deployed,
  live: Deployed | undefined,
): Promise<Changes> {
  const running = live?.release.services.filter(keepsRunning) ?? [];
  const sound =
    live && running.length > 0
      ? await database.db
          .selectFrom('instances')
          .select(['id', 'service'])
          .where('deployment_id', '=', live.deploymentId)
          .where('scope', '=', runtime.scope)
          .where('state', 'in', ['ready', 'asleep'])
          .where('suspected_at', 'is', null)
          .execute()
      : [];

  function isUnchanged(service: ReleasedService): boolean {
    const before = serviceNamed(live, service.name);
    return !!live && !!before && !options.force && isDeepStrictEqual(howItRuns(live, before), howItRuns(next, service));
  }
  const isAskedToRestart = ({ name }: ReleasedService) => options.restart === true || options.restart === name;
  const staying = new Set(
    next.release.services
      .filter((service) => isUnchanged(service) && !isAskedToRestart(service))
      .filter((service) => !keepsRunning(service) || sound.some((instance) => instance.service === service.name))
      .map(({ name }) => name),
  );
  // A proxy such as nginx looks a name up only once, so a service is replaced with any instance that it waits for.
  const waitsForNew = ({ after = [] }: ReleasedService) =>
    next.release.services.some(
      (other) => after.includes(other.name) && keepsRunning(other) && !staying.has(other.name),
    );
  for (const _ of next.release.services)
    for (const service of next.release.services) if (waitsForNew(service)) staying.delete(service.name);
  const kept = sound.filter((instance) => staying.has(instance.service));
  const needsNew = ({ name }: ReleasedService) => !kept.some(({ service }) => service === name);

  const commandOf = (service?: ReleasedService) => JSON.stringify([service?.artifact.id, service?.releaseCommand]);
  const { services } = next.release;
  const toPrepare = services
    // Migrations belong to new code or new env, so a rollback or a plain restart does not run them.
    .filter((service) => builds && service.releaseCommand && !service.site)
    .filter(
      (service) =>
        !isUnchanged(service) ||
        waitsForNew(service) ||
        (keepsRunning(service) && needsNew(service)) ||
        commandOf(service) !== commandOf(serviceNamed(live, service.name)),
    )
    .filter((service, index, all) => all.findIndex((each) => commandOf(each) === commandOf(service)) === index);

  return {
    kept: kept.map(({ id }) => id),
    toStart: services.filter(keepsRunning).filter(needsNew),
    toPrepare,
    outgoing: running.filter(needsNew),
  };
}

/** All that an instance can tell of its release. Where it is routed to, and the project's link, are not among it. */
function howItRuns(deployed: Deployed, released: ReleasedService): unknown {
  const { title, service, env, peers, ...spec } = specOf(deployed, released, '');
  const { path, morePaths, stripPath, schedule, launcher, releaseCommand, after, sealed, ...own } = service;
  const given = [!own.withoutProjectEnv && env, own.hosts || own.addon ? peers.length > 0 : peers, sealed?.digest];
  // As JSON, since a release that was read back lacks the keys whose value was undefined.
  return JSON.parse(JSON.stringify([spec, own, given]));
}
