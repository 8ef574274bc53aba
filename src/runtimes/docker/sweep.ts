import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ImageInfo } from 'dockerode';
import { isClaimed } from '../commands.js';
import { KEPT_SLOTS } from '../installs.js';
import type { InUse } from '../runtime.js';
import { SHARED } from './base-images.js';
import { listCaches, sweepCaches } from './build-caches.js';
import { removeContainer } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import {
  BACKUP_TOOL,
  DEPENDENCIES_PREFIX,
  INSTALLATION_LABEL,
  JOB_PREFIX,
  LINKED_TAG,
  ours,
  PROJECT_LABEL,
  repositoryOf,
  siteCopiesIn,
  splitImage,
  TOOL_PREFIX,
  WORK_LABEL,
} from './names.js';
import type { PrivateNetworks } from './private-networks.js';

/** Installs of its dependencies that a project keeps in each slot. */
const KEPT_INSTALLS = 2;
/** Ends of Dockerfile stages and of failed builds that a project keeps, for each artifact of one deployment. */
const KEPT_STAGES = 6;
/** Base images with system packages that an installation keeps, and for how long. */
const KEPT_BASES = 40;
const BASE_SECONDS = 30 * 24 * 3600;
/** Work that holds no claim, such as a restart or a backup in another process, is known to be dead only by its age. */
const UNCLAIMED_SECONDS = 600;
const BACKUP_SECONDS = 6 * 3600;

export interface Sweeping {
  /** Whether this process is building the project, and so may be about to use any of its cache. */
  isBuilding(projectId: string): boolean;
  /** Called before an image that is also in the registry is removed. */
  onDiscard?(image: ImageInfo, name: string): Promise<void>;
  networks: PrivateNetworks;
}

const ageOf = (createdSeconds: number) => Date.now() / 1000 - createdSeconds;

/** Whether the work of this name, begun at that time, is over. */
export function isLeftOver({ work }: Pick<InUse, 'work'>, name: string, createdSeconds: number): boolean {
  return /^[^-]+-\d+(-|$)/.test(name) ? !isClaimed(work, name) : ageOf(createdSeconds) > UNCLAIMED_SECONDS;
}

export async function endStrayContainers(
  engine: Engine,
  networks: PrivateNetworks,
  claims: () => Promise<Set<string>>,
) {
  const jobs = await engine.docker.listContainers({
    all: true,
    filters: { ...ours(engine), name: [`^/?${JOB_PREFIX}`] },
  });
  if (jobs.length === 0) return;
  const work = await claims();
  for (const { Id, Names, Labels } of jobs) {
    if (isClaimed(work, Names[0]?.slice(1 + JOB_PREFIX.length) ?? '')) continue;
    await removeContainer(engine.docker.getContainer(Id));
    await networks.removeIfUnused(Labels[PROJECT_LABEL] ?? '');
  }
}

/** Removes the containers, networks and images of this installation that nothing refers to. */
export async function sweepEngine(engine: Engine, inUse: () => Promise<InUse>, sweeping: Sweeping): Promise<void> {
  const { docker } = engine;
  const filters = ours(engine);
  const [containers, networks, images, siteCopies, caches] = await Promise.all([
    docker.listContainers({ all: true, filters: { ...filters, name: [`^/?${JOB_PREFIX}`, `^/?${TOOL_PREFIX}`] } }),
    docker.listNetworks({ filters }),
    // A pinned image has no label of ours.
    docker.listImages(),
    readdir(siteCopiesIn(engine)).catch(() => []),
    listCaches(engine),
  ]);
  const used = await inUse();

  for (const { Id, Names, Created } of containers) {
    const name = Names[0]?.slice(1) ?? '';
    const left = name.startsWith(JOB_PREFIX)
      ? isLeftOver(used, name.slice(JOB_PREFIX.length), Created)
      : ageOf(Created) > (name.startsWith(TOOL_PREFIX + BACKUP_TOOL) ? BACKUP_SECONDS : UNCLAIMED_SECONDS);
    if (left) await removeContainer(docker.getContainer(Id));
  }

  for (const name of siteCopies.filter((each) => isLeftOver(used, each, 0))) {
    await rm(join(siteCopiesIn(engine), name), { recursive: true, force: true });
  }

  for (const { Id, Labels, Created } of networks) {
    const projectId = Labels?.[PROJECT_LABEL];
    if (projectId) await sweeping.networks.removeIfUnused(projectId);
    if (projectId || !isLeftOver(used, Labels?.[WORK_LABEL] ?? '', Date.parse(Created) / 1000)) continue;
    await docker
      .getNetwork(Id)
      .remove()
      .catch(ignoring(403, 404, 500));
  }

  await sweepImages(engine, images, used, sweeping);
  await sweepCaches(engine, caches, used);
}

async function sweepImages(engine: Engine, images: ImageInfo[], used: InUse, sweeping: Sweeping): Promise<void> {
  // By a name, the engine removes the image itself only when it has no other.
  const removeImage = (name: string) => engine.docker.getImage(name).remove().catch(ignoring(404, 409));
  const prefix = repositoryOf(engine, '');
  const isSpare = (projectId: string, surplus: boolean) =>
    !used.projectIds.has(projectId) || (surplus && !sweeping.isBuilding(projectId));
  const counts = new Map<string, number>();
  const count = (key: string) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) as number;

  const widths = new Map<string, number>();
  for (const artifact of used.artifacts) {
    const { repo, tag } = splitImage(artifact);
    const width = count(`${repo} ${tag.split('-')[0]}`);
    widths.set(repo, Math.max(widths.get(repo) ?? 1, width));
  }

  const surplusSlots = new Set<string>();
  function isSurplusInstall(projectId: string, tag: string): boolean {
    const [slot, key] = tag.slice(DEPENDENCIES_PREFIX.length).split('-');
    if (!key) return true;
    // An install has one slot on the full image and one on the small one.
    const rank = count(`${projectId} slot ${slot}`);
    if (rank === 1 && count(`${projectId} slots`) > 2 * KEPT_SLOTS) surplusSlots.add(`${projectId} ${slot}`);
    return rank > KEPT_INSTALLS || surplusSlots.has(`${projectId} ${slot}`);
  }

  for (const image of images.toSorted((a, b) => b.Created - a.Created)) {
    const names = namesOf(image);
    if (names.length === 0 && image.Labels?.[INSTALLATION_LABEL] === engine.installationId) {
      const projectId = image.Labels[PROJECT_LABEL] ?? '';
      const kept = KEPT_STAGES * (widths.get(prefix + projectId) ?? 1);
      if (isSpare(projectId, count(`${projectId} stages`) > kept)) await removeImage(image.Id);
    }
    for (const name of names.filter((each) => each.includes(prefix))) {
      // The registry's host comes before the name of a pushed image.
      const artifact = name.slice(name.indexOf(prefix));
      const { repo, tag } = splitImage(artifact);
      if (repo === prefix + SHARED) {
        // One that is removed while it is still wanted is made again, with newer packages.
        const isSurplus = count(`shared ${tag.split('-')[0]}`) > 1 || count('shared') > KEPT_BASES;
        const age = ageOf(image.Created);
        if (age > BASE_SECONDS || (isSurplus && age > BACKUP_SECONDS)) await removeImage(name);
      } else if (tag.startsWith(DEPENDENCIES_PREFIX)) {
        const projectId = repo.slice(prefix.length);
        if (isSpare(projectId, isSurplusInstall(projectId, tag))) await removeImage(name);
      } else if (!used.artifacts.has(artifact.split(LINKED_TAG, 1).join()) && isLeftOver(used, tag, image.Created)) {
        if (name !== artifact) await sweeping.onDiscard?.(image, name);
        await removeImage(name);
      }
    }
  }
}

const namesOf = ({ RepoTags }: ImageInfo) => (RepoTags ?? []).filter((name) => name !== '<none>:<none>');
