import { chmod, copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from '../../contract/release.js';
import type { StepsPlan } from '../../plan/recipe.js';
import { buildFailed, labelOf } from '../commands.js';
import { registrySettings } from '../registry-settings.js';
import type { BuildJob, Built } from '../runtime.js';
import { findSite } from '../site-output.js';
import { takingTurns } from '../turns.js';
import { withCommands } from './commands.js';
import { CACHES, type DependencyCache, expireDownloads } from './dependency-cache.js';
import { environmentOf, homeOf, machineVariables, writeRegistrySettings } from './environment.js';
import { discard, type Folders } from './folders.js';
import { hideParentPackages } from './parent-packages.js';
import { findToolchain, linkToolchain, missingPackages, unlinkToolchain } from './toolchains.js';

const inTurn = takingTurns();

/** Builds in the folder that the app will run in, since builds write their own path into their output. */
export async function buildInFolder(folders: Folders, cache: DependencyCache, job: BuildJob, plan: StepsPlan) {
  const release = join(folders.releases, job.name);
  const { toolchain, packages = [], caches = [] } = plan;
  const found = await findToolchain(toolchain, job.log);
  const lacking = await missingPackages(packages);
  if (lacking.length > 0) {
    job.log(
      `Note: without containers no system package is installed. If this machine lacks them, run: apt install ${lacking.join(' ')}\n`,
    );
  }
  const dependencies = plan.dependencies && {
    ...plan.dependencies,
    key: `${plan.dependencies.key} ${found.path} ${found.version}`,
  };
  const home = homeOf(folders, job.projectId);
  const cached = Object.fromEntries(caches.map((name) => [name, join(home, CACHES, name.toLowerCase())]));
  const defaults = { ...machineVariables(), ...cached };
  await mkdir(folders.releases, { recursive: true });
  await Promise.all([hideParentPackages(folders.root), discard(folders, release)]);

  try {
    await withCommands(folders, job, async (run) => {
      async function runAll(steps: Command[]) {
        for (const step of steps) {
          job.log(`$ ${labelOf(step)}\n`);
          const { code, exit } = await run(
            step.argv,
            join(release, step.cwd),
            environmentOf(folders, job, { ...step, env: { ...defaults, ...step.env } }),
          );
          if (code !== 0) throw buildFailed(step, exit);
        }
      }
      async function install(steps: Command[]) {
        await writeRegistrySettings(home, await registrySettings());
        // Two installs by Yarn 1 at once damage the downloads that they share.
        const isYarn = steps.some(({ argv }) => argv.join(' ').includes('yarn'));
        await (isYarn ? inTurn(`yarn ${home}`, () => runAll(steps), job.signal) : runAll(steps));
      }

      if (dependencies || caches.length > 0) await inTurn(home, () => expireDownloads(folders, home));
      for (const folder of Object.values(cached)) await mkdir(folder, { recursive: true });
      if (dependencies?.files) {
        const { files, steps } = dependencies;
        await cache.provide(job, dependencies, release, async () => {
          await copyFiles(job.source, files, release);
          for (const { cwd } of steps) await mkdir(join(release, cwd), { recursive: true });
          await linkToolchain(folders, release, toolchain, found);
          await install(steps);
          await unlinkToolchain(release);
          for (const path of files) await rm(join(release, path), { force: true });
        });
      }
      await job.source.checkout(release);
      await linkToolchain(folders, release, toolchain, found);
      if (dependencies && !dependencies.files) await install(dependencies.steps);
      await runAll(plan.build);
    });
    job.signal.throwIfAborted();
    if (!plan.outputs) return { artifact: job.name } satisfies Built;
    await unlinkToolchain(release);
    const files = await job.storeOutput(await findSite(release, plan.outputs));
    await discard(folders, release);
    return { files } satisfies Built;
  } catch (error) {
    await discard(folders, release);
    throw error;
  } finally {
    if (dependencies?.files) cache.replenish(job.projectId, dependencies);
  }
}

async function copyFiles(source: BuildJob['source'], paths: string[], directory: string): Promise<void> {
  for (const path of paths) {
    const entry = source.manifest.get(path);
    if (!entry || 'link' in entry) throw new Error(`The plan names ${path}, which is not a file of the source`);
    const target = join(directory, path);
    await mkdir(dirname(target), { recursive: true });
    await copyFile(await source.localPath(entry.hash), target);
    await chmod(target, entry.executable ? 0o755 : 0o644);
  }
}
