import type { Claim } from '../claim/claim.js';
import { listed } from '../data/files/attach.js';
import { copyFreshWrites, freshWrites } from '../data/files/collect.js';
import { keepsFiles } from '../data/files/kept-paths.js';
import { tenantOf } from '../data/files/writers.js';
import { volumesOf } from '../data/volumes.js';
import { refuseToEraseData } from '../projects/stored-data.js';
import type { ReleasedService } from '../releases/release.js';
import { waitForGateways } from '../routing/acknowledgements.js';
import type { Deployed } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';
import { transition } from '../supervise/instances.js';

/** How long visitors are held for gateways to take note, and then for the requests that are open to end. */
const [NOTICE_MS, DRAIN_MS] = [1000, 100];
/** If the deployment's owner dies while they are held, the supervisor restarts the instance after this. */
const HOLD_MS = 10_000;

/** Which of a deployment's services have volumes. */
export async function withVolumes(
  { database }: Hosting,
  { projectId, release }: Deployed,
  services: ReleasedService[],
) {
  const rows = await volumesOf(database, projectId);
  return services.filter((service) => keepsFiles(rows, tenantOf(projectId, release, service)));
}

/** Which of the live services have written data that is in no volume. Warns of what they wrote that cannot be kept. */
export async function withFreshWrites(hosting: Hosting, claim: Claim<string>, services: ReleasedService[]) {
  const isLive = ({ name, service }: { name: string; service: { name: string } }) =>
    !name.startsWith(`${claim.deploymentId}-${claim.fence}-`) && services.some((each) => each.name === service.name);
  const fresh = services.length > 0 ? await freshWrites(hosting, claim.projectId, isLive) : [];
  const warn = (message: string) => claim.warn({ code: 'files_not_kept', message });
  for (const { writer, outside, ofReplicas, unreadable } of fresh) {
    const who = `"${writer.service.name}"`;
    if (outside.length > 0)
      warn(
        `${who} wrote ${listed(outside)} outside its folder, and that is not kept. Name the folder in "volume" in shiponce.json.`,
      );
    if (ofReplicas.length > 0)
      warn(
        `Each replica of ${who} wrote its own ${listed(ofReplicas)}, and that is not kept. Remove "replicas" from shiponce.json, or use a database.`,
      );
    else if (unreadable && writer.isCurrent && writer.kept.length === 0 && hosting.runtime.name === 'swarm')
      warn(
        `${who} ran on another Swarm node, so any files that it wrote there are not kept. An app without "replicas" in shiponce.json runs where they are.`,
      );
  }
  return services.filter(({ name }) =>
    fresh.some(({ writer, paths }) => writer.service.name === name && paths.length > 0),
  );
}

/**
 * Has gateways hold the visitors of live web services, whose instances run on. Returns the function that lets them
 * through again, which does nothing once the instances are replaced or paused.
 */
export async function holdVisitors({ database }: Hosting, claim: Claim<string>, services: ReleasedService[]) {
  const web = services.filter(({ type }) => type === 'web').map(({ name }) => name);
  const rows = await database.db
    .selectFrom('instances')
    .select(['id', 'project_id', 'name', 'state'])
    .where('deployment_id', '=', claim.replaces)
    .where('service', 'in', ['', ...web])
    .where('state', '=', 'ready')
    .execute();
  for (const row of rows)
    await transition(database, row, { state: 'starting', failures: 0, due_at: database.fromNow(HOLD_MS) });
  if (rows.length > 0) {
    const instances = rows.map(({ name }) => name ?? '');
    // A request that is still open later may write too. That is found once its instance has ended.
    await waitForGateways(database, AbortSignal.timeout(NOTICE_MS)).catch(() => {});
    await waitForGateways(database, AbortSignal.timeout(DRAIN_MS), { instances }).catch(() => {});
  }
  return async () => {
    for (const row of rows) await transition(database, { ...row, state: 'starting' }, { state: 'ready', due_at: null });
  };
}

/** The request for a deletion knew only of volumes, and not of what the project's apps have written since they started. */
export async function refuseFreshData(hosting: Hosting, { projectId }: Claim<string>): Promise<void> {
  const previews = await hosting.database.db
    .selectFrom('projects')
    .select('id')
    .where('parent_id', '=', projectId)
    .execute();
  for (const { id } of [{ id: projectId }, ...previews]) await copyFreshWrites(hosting, id);
  await refuseToEraseData(hosting.database, projectId);
}
