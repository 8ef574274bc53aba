import { posix } from 'node:path';
import type { Container } from 'dockerode';
import type { Command } from '../../contract/release.js';
import { sha256 } from '../../files/hash-file.js';
import type { StepsPlan } from '../../plan/recipe.js';
import { buildFailed, labelOf } from '../commands.js';
import { slotOf } from '../installs.js';
import type { BuildJob, Built } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { confinement, createContainer, envList, execute, jobName, usingContainer } from './containers.js';
import type { Engine } from './engine.js';
import { findImage, nodeImage } from './images.js';
import { APP_FOLDER, DEPENDENCIES_PREFIX, imageLabelsOf, NODE_LABEL, repositoryOf } from './names.js';
import type { Networking } from './networking.js';
import { npmSettings } from './npm-settings.js';
import { storeSite } from './site-copy.js';
import { sourceTar, type TarEntry } from './source-tar.js';

/** `node` in the official images. */
const NODE_USER = 1000;
/** Steps keep their downloads and logs here, on a volume that is no part of the image. */
const SCRATCH = { npm_config_cache: '/tmp/npm' };

const inTurn = takingTurns();

interface Stage {
  files: TarEntry[];
  steps: Command[];
}

/**
 * Two layers on the Node image: the dependencies, kept by key, and the source with what its build wrote. Steps get the
 * project's env through `exec`, since a container's own env would be committed with it.
 */
export async function buildNode(
  engine: Engine,
  networking: Networking,
  job: BuildJob,
  plan: StepsPlan,
): Promise<Built> {
  const repo = repositoryOf(engine, job.projectId);
  const inApp = (entries: TarEntry[]) => entries.map(([path, entry]): TarEntry => [`app/${path}`, entry]);
  const source = inApp([...job.source.manifest]);

  async function stage<T>(Image: string, { files, steps }: Stage, finish: (container: Container) => Promise<T>) {
    const bridge = steps.length > 0 ? await networking.bridgeFor(job.trust, { recheck: true }) : undefined;
    const container = await createContainer(engine, jobName(job.name), {
      Image,
      Entrypoint: ['sleep', '2147483647'],
      User: `${NODE_USER}:${NODE_USER}`,
      WorkingDir: APP_FOLDER,
      Labels: { ...imageLabelsOf(engine, job), [NODE_LABEL]: 'true' },
      HostConfig: {
        ...confinement(engine, 'build'),
        NetworkMode: bridge?.name ?? 'none',
        Mounts: bridge && [{ Type: 'volume', Source: '', Target: '/tmp' }],
      },
    });
    const work = async () => {
      await container.putArchive(sourceTar(job.source, files, NODE_USER), { path: '/' });
      if (bridge) await container.start();
      for (const step of steps) await runStep(engine, container, job, step);
      return finish(container);
    };
    return usingContainer(container, work, { signal: job.signal, hurried: true });
  }

  const commitAs = (tag: string) => (container: Container) => container.commit({ repo, tag });
  const { dependencies, outputs } = plan;
  let base = (await nodeImage(engine, job)).Id;
  let last: Stage = { files: source, steps: plan.build };

  if (dependencies?.files) {
    const tag = `${DEPENDENCIES_PREFIX}${slotOf(dependencies.steps)}-${sha256(`${base} ${dependencies.key}`)}`;
    const needed = new Set(dependencies.files);
    const installOnce = async () => {
      if (await findImage(engine, `${repo}:${tag}`))
        return job.log('Dependencies are unchanged: using the cached ones.\n');
      const files = [
        ...inApp([...job.source.manifest].filter(([path]) => needed.has(path))),
        ...(await npmSettings(job.trust)),
      ];
      await stage(base, { files, steps: dependencies.steps }, commitAs(tag));
    };
    await inTurn(`${repo}:${tag}`, installOnce, job.signal);
    base = `${repo}:${tag}`;
  } else if (dependencies) {
    last = { files: [...source, ...(await npmSettings(job.trust))], steps: [...dependencies.steps, ...plan.build] };
  }

  if (outputs) return { files: await stage(base, last, (container) => storeSite(engine, container, job, outputs)) };
  await stage(base, last, commitAs(job.name));
  return { artifact: `${repo}:${job.name}` };
}

async function runStep({ config }: Engine, container: Container, job: BuildJob, step: Command): Promise<void> {
  job.log(`$ ${labelOf(step)}\n`);
  const code = await execute(container, job.log, {
    // One stream keeps the order, so that neither cuts into a secret that the other is printing.
    Cmd: ['sh', '-c', 'exec "$@" 2>&1', 'sh', ...step.argv],
    WorkingDir: posix.join(APP_FOLDER, step.cwd),
    Env: envList({ ...SCRATCH, ...step.env, ...job.env }),
  });
  if (code === 0) return;
  const hint = code === 137 ? `, most likely at the memory limit of ${config.buildMemoryMb} MB` : '';
  throw buildFailed(step, `exit code ${code}${hint}`);
}
