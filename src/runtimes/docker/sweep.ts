import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ImageInfo } from 'dockerode';
import { isClaimed } from '../commands.js';
import type { InUse } from '../runtime.js';
import { removeContainer } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import {
  BACKUP_TOOL,
  DEPENDENCIES_PREFIX,
  JOB_PREFIX,
  ours,
  PROJECT_LABEL,
  repositoryOf,
  siteCopiesIn,
  splitImage,
  TOOL_PREFIX,
  WORK_LABEL,
} from './names.js';

/** Per project: installs of its dependencies, and ends of Dockerfile stages and failed builds. */
const KEPT_INSTALLS = 2;
const KEPT_STAGES = 6;
/** Work that holds no claim, such as a restart or a backup in another process, is known to be dead only by its age. */
const UNCLAIMED_SECONDS = 600;
const BACKUP_SECONDS = 6 * 3600;

export interface Sweeping {
  /** Whether this process is building the project, and so may be about to use any of its cache. */
  isBuilding(projectId: string): boolean;
  /** Called before an image that is also in the registry is removed. */
  onDiscard?(image: ImageInfo): Promise<void>;
}

const ageOf = (createdSeconds: number) => Date.now() / 1000 - createdSeconds;

/** Whether the work of this name, begun at that time, is over. */
export function isLeftOver({ work }: Pick<InUse, 'work'>, name: string, createdSeconds: number): boolean {
  return /^[^-]+-\d+(-|$)/.test(name) ? !isClaimed(work, name) : ageOf(createdSeconds) > UNCLAIMED_SECONDS;
}

export async function endStrayContainers(engine: Engine, claims: () => Promise<Set<string>>): Promise<void> {
  const jobs = await engine.docker.listContainers({ all: true, filters: { ...ours(engine), name: [JOB_PREFIX] } });
  if (jobs.length === 0) return;
  const work = await claims();
  for (const { Id, Names, Created } of jobs) {
    if (isLeftOver({ work }, Names[0]?.slice(1 + JOB_PREFIX.length) ?? '', Created))
      await removeContainer(engine.docker.getContainer(Id));
  }
}

/** Removes the containers, networks and images of this installation that nothing refers to. */
export async function sweepEngine(engine: Engine, inUse: () => Promise<InUse>, sweeping: Sweeping): Promise<void> {
  const { docker } = engine;
  const filters = ours(engine);
  const [containers, networks, images, siteCopies] = await Promise.all([
    docker.listContainers({ all: true, filters: { ...filters, name: [JOB_PREFIX, TOOL_PREFIX] } }),
    docker.listNetworks({ filters }),
    docker.listImages({ filters }),
    readdir(siteCopiesIn(engine)).catch(() => []),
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
    if (!isLeftOver(used, Labels?.[WORK_LABEL] ?? '', Date.parse(Created) / 1000)) continue;
    await docker
      .getNetwork(Id)
      .remove()
      .catch(ignoring(403, 404, 500));
  }

  await sweepImages(engine, images, used, sweeping);
}

async function sweepImages(engine: Engine, images: ImageInfo[], used: InUse, sweeping: Sweeping): Promise<void> {
  const removeImage = (name: string) => engine.docker.getImage(name).remove().catch(ignoring(404, 409));
  const seen = new Map<string, number>();
  function isSpareCache(projectId: string, kind: string, kept: number): boolean {
    const rank = (seen.get(`${projectId} ${kind}`) ?? 0) + 1;
    seen.set(`${projectId} ${kind}`, rank);
    return !used.projectIds.has(projectId) || (rank > kept && !sweeping.isBuilding(projectId));
  }

  const prefix = repositoryOf(engine, '');
  for (const image of images.toSorted((a, b) => b.Created - a.Created)) {
    const names = namesOf(image);
    if (names.length === 0 && isSpareCache(image.Labels?.[PROJECT_LABEL] ?? '', 'stage', KEPT_STAGES))
      await removeImage(image.Id);
    for (const name of names.filter((each) => each.includes(prefix))) {
      // The registry's host comes before the name of a pushed image.
      const artifact = name.slice(name.indexOf(prefix));
      const { repo, tag } = splitImage(artifact);
      if (tag.startsWith(DEPENDENCIES_PREFIX)) {
        if (isSpareCache(repo.slice(prefix.length), 'install', KEPT_INSTALLS)) await removeImage(name);
      } else if (!used.artifacts.has(artifact) && isLeftOver(used, tag, image.Created)) {
        if (name !== artifact) await sweeping.onDiscard?.(image);
        await removeImage(name);
      }
    }
  }
}

const namesOf = ({ RepoTags }: ImageInfo) => (RepoTags ?? []).filter((name) => name !== '<none>:<none>');
