import { posix } from 'node:path';
import { Readable } from 'node:stream';
import type { Container } from 'dockerode';
import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import type { StepsPlan } from '../../plan/recipe.js';
import { buildFailed, labelOf } from '../commands.js';
import type { BuildJob } from '../runtime.js';
import { CACHE_FOLDER, cacheMountOf } from './build-caches.js';
import { confinement, createContainer, envList, execute, exitCodeOf, jobName, usingContainer } from './containers.js';
import type { Engine } from './engine.js';
import { machineSettings } from './machine-settings.js';
import { APP_FOLDER, imageLabelsOf, NODE_LABEL } from './names.js';
import type { Networking } from './networking.js';
import { sourceTar, type TarEntry } from './source-tar.js';
import { frames } from './streams.js';

/** `node` in Node's images. In the others it has no name. */
export const APP_USER = 1000;
/** Steps keep their downloads and logs here, on a volume that is no part of the image. */
const SCRATCH = { npm_config_cache: '/tmp/npm' };

export const homeOf = ({ toolchain }: StepsPlan) => (toolchain.name === 'Node' ? '/home/node' : '/home/app');

export interface Stage {
  files: TarEntry[];
  steps: Command[];
}

/** The containers of one build. Steps get the project's env through `exec`, since a container's own would be committed. */
export function createStages(engine: Engine, networking: Networking, job: BuildJob, plan: StepsPlan) {
  const home = homeOf(plan);
  const cached = Object.fromEntries((plan.caches ?? []).map((name) => [name, `${CACHE_FOLDER}/${name.toLowerCase()}`]));

  /** Puts files into a container of an image, runs steps there, and lets `finish` take the result. */
  async function stage<T>(Image: string, { files, steps }: Stage, finish: (container: Container) => Promise<T>) {
    const bridge = steps.length > 0 ? await networking.bridgeFor(job.trust, { recheck: true }) : undefined;
    const container = await createContainer(engine, jobName(job.name), {
      Image,
      Entrypoint: ['sleep', '2147483647'],
      User: `${APP_USER}:${APP_USER}`,
      WorkingDir: APP_FOLDER,
      Env: plan.toolchain.name === 'Node' ? [] : envList({ HOME: home, USER: 'app' }),
      Labels: { ...imageLabelsOf(engine, job), [NODE_LABEL]: 'true' },
      HostConfig: {
        ...confinement(engine, 'build'),
        NetworkMode: bridge?.name ?? 'none',
        Mounts: bridge && [
          { Type: 'volume', Source: '', Target: '/tmp' },
          ...(plan.caches?.length ? [cacheMountOf(engine, job.projectId)] : []),
        ],
      },
    });
    async function work() {
      const machine = await machineSettings(job.trust, steps.length > 0);
      const folders = [home, APP_FOLDER, ...steps.map(({ cwd }) => posix.join(APP_FOLDER, cwd))];
      const entries = [...folders, ...(bridge ? Object.values(cached) : [])].map(
        (path): TarEntry => [path.slice(1), { folder: true }],
      );
      // The start comes first, so that `copyChanges` finds every file to be newer than the container.
      if (bridge) await container.start();
      await container.putArchive(sourceTar(job.source, [...entries, ...machine.files, ...files], APP_USER), {
        path: '/',
      });
      for (const step of steps) await runStep(container, step, machine.env);
      return finish(container);
    }
    return usingContainer(container, work, { signal: job.signal, hurried: true });
  }

  async function runStep(container: Container, step: Command, defaults: Record<string, string>): Promise<void> {
    job.log(`$ ${labelOf(step)}\n`);
    const code = await execute(container, job.log, {
      // One stream keeps the order, so that neither cuts into a secret that the other is printing.
      Cmd: ['sh', '-c', 'exec "$@" 2>&1', 'sh', ...step.argv],
      WorkingDir: posix.join(APP_FOLDER, step.cwd),
      Env: envList({ ...SCRATCH, ...defaults, ...cached, ...step.env, ...job.env }),
    });
    if (code === 0) return;
    const hint = code === 137 ? `, most likely at the memory limit of ${engine.config.buildMemoryMb} MB` : '';
    throw buildFailed(step, `exit code ${code}${hint}`);
  }

  /** Copies the app's folder and its home folder, where installs put such things as browsers. */
  async function copyAll(from: Container, to: Container): Promise<void> {
    for (const path of [APP_FOLDER, home]) {
      await to.putArchive(await from.getArchive({ path }), { path: posix.dirname(path) });
    }
  }

  /** Copies what has changed in those since a running container was made. The engine's own diff walks the whole image. */
  async function copyChanges(from: Container, to: Container): Promise<void> {
    const script =
      'cd / && find "$@" -newercc /.dockerenv -print0 >/tmp/changes || exit 2; tar -c --null --no-recursion -T /tmp/changes';
    const Cmd = ['sh', '-c', script, 'sh', APP_FOLDER.slice(1), home.slice(1)];
    const exec = await from.exec({ Cmd, AttachStdout: true, AttachStderr: true });
    let problem = '';
    async function* tar() {
      for await (const pieces of frames(await exec.start({}))) {
        for (const [stream, bytes] of pieces) {
          if (stream === 'stdout') yield bytes;
          else problem = (problem + bytes).slice(-1000);
        }
      }
    }
    await to.putArchive(Readable.from(tar(), { objectMode: false }), { path: '/' });
    // With 1, tar says that a file changed as it was read, which a process that a step left behind may cause.
    const code = await exitCodeOf(exec);
    if (code !== 0 && code !== 1) {
      throw new ShiponceError(
        'build_failed',
        `What the build made could not be copied into the image that runs it: ${problem}`,
      );
    }
  }

  return { stage, copyAll, copyChanges };
}
