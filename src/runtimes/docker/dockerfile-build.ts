import type { Readable } from 'node:stream';
import type { ImageBuildOptions } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import type { DockerfilePlan } from '../../plan/recipe.js';
import type { BuildJob, Built } from '../runtime.js';
import { pullPrivateBases } from './account-pulls.js';
import { usingOwnBridge } from './bridges.js';
import { contextOf, readText, SENT_DOCKERFILE } from './build-context.js';
import { classicLog, withAdvice } from './build-messages.js';
import { buildKitLog } from './buildkit-log.js';
import { forClassicBuilder } from './classic-syntax.js';
import { CPU_PERIOD, limitsOf } from './containers.js';
import {
  buildKitFeature,
  type Dockerfile,
  declaredArguments,
  parseDockerfile,
  printDockerfile,
  withWrittenLine,
} from './dockerfile.js';
import { type Engine, reasonOf } from './engine.js';
import { exposedPort, releaseImage } from './images.js';
import { imageLabelsOf, repositoryOf, WORK_LABEL } from './names.js';
import type { Networking } from './networking.js';
import { sourceTar } from './source-tar.js';
import { type Progress, readProgress } from './streams.js';
import { confineDockerfile } from './tenant-dockerfile.js';
import { admitImage, needsConfining } from './tenant-images.js';

/**
 * Builds with the engine's classic builder, the only one that takes limits and a network of our choice. BuildKit
 * builds the admin's Dockerfiles that need it.
 */
export async function buildDockerfile(engine: Engine, networking: Networking, job: BuildJob, plan: DockerfilePlan) {
  const artifact = `${repositoryOf(engine, job.projectId)}:${job.name}`;
  const labels = imageLabelsOf(engine, job);
  const text = (await readText(job.source, plan.dockerfile)) ?? '';
  const parsed = parseDockerfile(text);
  const declared = new Set(declaredArguments(parsed.instructions).map(([name]) => name));
  const env = { ...job.env, ...job.adaptation?.args };
  const buildargs = Object.fromEntries(Object.entries(env).filter(([name]) => declared.has(name)));
  // The registry deletes by digest, so two releases that the cache makes alike must still differ there.
  const distinct = engine.config.runtime === 'swarm' ? { [WORK_LABEL]: job.name } : undefined;
  const common = { t: artifact, buildargs, target: job.adaptation?.target, ...(distinct && { labels: distinct }) };
  const bridge = await networking.bridgeFor(job.trust, { recheck: true });

  function buildClassic(dockerfile: Dockerfile, networkmode: string) {
    const { memory, cpuQuota } = limitsOf(engine, 'build');
    const options = { ...common, networkmode, memory, memswap: memory, cpuperiod: CPU_PERIOD, cpuquota: cpuQuota };
    const sent = labelled(dockerfile, labels);
    return send(engine, job, plan, printDockerfile(sent), options, classicLog(job.log)).catch((error) => {
      if (error instanceof ShiponceError) error.message = withWrittenLine(error.message, sent);
      throw error;
    });
  }

  const feature = buildKitFeature(parsed);
  const isConfined = await needsConfining(engine, job.trust);
  if (!isConfined) await pullPrivateBases(engine, job, parsed, env);
  if (isConfined) {
    const classic = feature ? forClassicBuilder(parsed, (await engine.docker.version()).Arch) : parsed;
    const { dockerfile, images } = confineDockerfile(classic, env);
    for (const image of images) await admitImage(engine, image, job, 'dockerfile_refused');
    // RUN steps keep raw sockets, with which they could pose as a neighbour, so they get no neighbours.
    if (job.trust === 'tenant') await usingOwnBridge(engine, job.name, (name) => buildClassic(dockerfile, name));
    else await buildClassic(dockerfile, bridge.name);
  } else if (feature) {
    job.log(`Building with BuildKit, as the Dockerfile uses ${feature}.\n`);
    const options = { ...common, version: '2' as const, labels: { ...labels, ...distinct } };
    await send(engine, job, plan, text, options, buildKitLog(job.log));
  } else {
    await buildClassic(parsed, bridge.name);
  }
  return { artifact, port: exposedPort(await releaseImage(engine, artifact)) } satisfies Built;
}

/** A cached layer is found by its parent, so a label at the start of each stage gives the project a cache of its own. */
function labelled(dockerfile: Dockerfile, labels: Record<string, string>): Dockerfile {
  const rest = Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
  const instructions = dockerfile.instructions.flatMap((instruction) =>
    instruction.keyword === 'FROM' ? [instruction, { ...instruction, keyword: 'LABEL', rest }] : [instruction],
  );
  return { ...dockerfile, instructions };
}

/** The engine ends a build when its request is closed. */
async function send(
  engine: Engine,
  job: BuildJob,
  plan: DockerfilePlan,
  dockerfile: string,
  options: ImageBuildOptions,
  onEvent: (event: Progress) => void,
): Promise<void> {
  const context = sourceTar(job.source, await contextOf(job, plan, dockerfile), 0);
  let events: Readable | undefined;
  try {
    const request = { ...options, dockerfile: SENT_DOCKERFILE, forcerm: true, abortSignal: job.signal };
    events = (await engine.docker.buildImage(context, request)) as Readable;
    await readProgress(events, onEvent);
    job.signal.throwIfAborted();
  } catch (error) {
    job.signal.throwIfAborted();
    if (error instanceof ShiponceError) throw error;
    throw new ShiponceError(
      'build_failed',
      `${plan.dockerfile} did not build: ${withAdvice(reasonOf(error), engine.config)}`,
    );
  } finally {
    context.destroy();
    // dockerode closes its BuildKit session on this event alone.
    if (events && !events.readableEnded) events.destroy().emit('end');
  }
}
