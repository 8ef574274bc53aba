import type { Container } from 'dockerode';
import type { Command } from '../../contract/release.js';
import { sha256 } from '../../files/hash-file.js';
import type { StepsPlan } from '../../plan/recipe.js';
import { slotOf } from '../installs.js';
import type { BuildJob, Built } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { baseImages } from './base-images.js';
import type { Engine } from './engine.js';
import { findImage } from './images.js';
import { npmSettings } from './machine-settings.js';
import { DEPENDENCIES_PREFIX, repositoryOf } from './names.js';
import type { Networking } from './networking.js';
import { storeSite } from './site-copy.js';
import type { TarEntry } from './source-tar.js';
import { createStages, homeOf } from './steps-container.js';

const inTurn = takingTurns();
const NOTHING = { files: [], steps: [] };

/**
 * An app's image is two layers on the small image: its dependencies, kept by key, and its source with what the build
 * wrote. Steps run on the full image, which has a layer of the dependencies too. So an edit copies only the last layer.
 */
export async function buildSteps(
  engine: Engine,
  networking: Networking,
  job: BuildJob,
  plan: StepsPlan,
): Promise<Built> {
  const { dependencies, outputs } = plan;
  const { stage, copyAll, copyChanges } = createStages(engine, networking, job, plan);
  const repo = repositoryOf(engine, job.projectId);
  const commitAs = (tag: string) => (container: Container) => container.commit({ repo, tag });
  const inApp = (entries: TarEntry[]) => entries.map(([path, entry]): TarEntry => [`app/${path}`, entry]);
  const source = inApp([...job.source.manifest]);
  const settings = () => npmSettings(job.trust, homeOf(plan));

  /** The image of an install, which `make` commits unless it is there. */
  async function layer(steps: Command[], key: string, make: (tag: string) => Promise<unknown>, ifThere?: () => void) {
    const tag = `${DEPENDENCIES_PREFIX}${slotOf(steps)}-${sha256(key)}`;
    const once = async () => ((await findImage(engine, `${repo}:${tag}`)) ? ifThere?.() : make(tag));
    await inTurn(`${repo}:${tag}`, once, job.signal);
    return `${repo}:${tag}`;
  }

  const bases = await baseImages(engine, networking, job, plan);
  let { build, run } = bases;
  let last = { files: source, steps: plan.build };
  if (dependencies?.files) {
    const { key, steps } = dependencies;
    const needed = new Set(dependencies.files);
    const files = inApp([...job.source.manifest].filter(([path]) => needed.has(path)));
    build = await layer(
      steps,
      `${bases.build} ${key}`,
      async (tag) => stage(bases.build, { files: [...files, ...(await settings())], steps }, commitAs(tag)),
      () => job.log('Dependencies are unchanged: using the cached ones.\n'),
    );
    const prune = plan.run?.prune ?? [];
    const copy = (tag: string) =>
      stage(build, { files: [], steps: prune }, (from) =>
        stage(bases.run, NOTHING, (to) => copyAll(from, to).then(() => commitAs(tag)(to))),
      );
    run =
      bases.run === bases.build
        ? build
        : await layer([...steps, ...steps], JSON.stringify([bases.run, build, prune]), copy);
  } else if (dependencies) {
    last = { files: [...source, ...(await settings())], steps: [...dependencies.steps, ...plan.build] };
  }

  if (outputs) return { files: await stage(build, last, (container) => storeSite(engine, container, job, outputs)) };
  if (run === build || last.steps.length === 0) await stage(run, last, commitAs(job.name));
  else
    await stage(build, last, (from) =>
      stage(run, NOTHING, (to) => copyChanges(from, to).then(() => commitAs(job.name)(to))),
    );
  return { artifact: `${repo}:${job.name}` };
}
