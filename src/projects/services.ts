import type { LiveService } from '../contract/services.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { ShiponceError } from '../errors/error.js';
import { conditionOf } from '../releases/condition.js';
import { type ReleasedService, readRelease } from '../releases/release.js';
import type { Service } from '../releases/service.js';
import { readHeld } from './rows.js';

type Instance = Pick<InstanceRow, 'service' | 'state' | 'failures'>;

/** What a planned or released service is, as clients see it. */
export function outlineOf(service: Service & { site?: object }): Omit<LiveService, 'state'> {
  const { name, type, site, path = '/', morePaths = [], schedule } = service;
  return {
    name,
    type,
    static: site !== undefined,
    paths: type === 'web' ? [path, ...morePaths] : [],
    schedule: schedule ? { cron: schedule.cron, timeZone: schedule.timeZone } : null,
  };
}

/** A service of the live release, given that release's instances. */
export function describeService(service: ReleasedService, instances: Instance[]): LiveService {
  const own = instances.filter((each) => each.service === service.name);
  return {
    ...outlineOf(service),
    state: service.type === 'schedule' || service.type === 'job' ? 'scheduled' : conditionOf(own),
  };
}

export async function liveServices(queries: Queries, project: ProjectRow): Promise<ReleasedService[]> {
  const { live } = await readHeld(queries, project);
  return (await readRelease(queries, live?.release_id ?? null))?.services ?? [];
}

export async function findLiveService(queries: Queries, project: ProjectRow, name: string): Promise<ReleasedService> {
  const services = await liveServices(queries, project);
  const found = services.find((service) => service.name === name);
  if (found) return found;
  const names = services.map((service) => service.name);
  const next = names.length > 0 ? `Name one of these: ${names.join(', ')}.` : 'Publish it first.';
  throw new ShiponceError('not_found', `"${project.name}" has no live service "${name}". ${next}`, { services: names });
}
