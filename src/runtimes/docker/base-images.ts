import type { ImageInspectInfo } from 'dockerode';
import { messageOf, ShiponceError } from '../../errors/error.js';
import { sha256 } from '../../files/hash-file.js';
import type { BaseImage, StepsPlan } from '../../plan/recipe.js';
import type { BuildJob } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { confinement, createContainer, envList, execute, jobName, usingContainer } from './containers.js';
import type { Engine } from './engine.js';
import { findImage, isMadeHere, pullBaseImage } from './images.js';
import { reachableMirrors } from './machine-settings.js';
import { labelsOf, repositoryOf } from './names.js';
import type { Networking } from './networking.js';

/** Stands where a project's id does, in the names of the images that all projects share. */
export const SHARED = 'bases';
const FRESH_MS = 24 * 3_600_000;
const RETRY_MS = 3_600_000;

export const INSTALL_PACKAGES = `[ "$(dpkg-query -W -f '\${db:Status-Status}\\n' "$@" 2>/dev/null | grep -cx installed)" -ge $# ] || {
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" && rm -rf /var/lib/apt/lists/*
}`;

interface Pulled {
  at: number;
  /** While newer ones are pulled, the ids of those before, so that a build never gets one of each. */
  before?: string[];
}

const pulled = new Map<string, Pulled>();
const failedAt = new Map<string, number>();
const inTurn = takingTurns();

/** The ids of the images that a recipe is built in and runs in, with its system packages. A site needs only the first. */
export async function baseImages(engine: Engine, networking: Networking, job: BuildJob, plan: StepsPlan) {
  const { toolchain, packages = [], outputs } = plan;
  const own = toolchain.name === 'Node' ? engine.config.nodeImage : undefined;
  const bases: BaseImage[] = own ? [{ image: own }] : outputs ? [toolchain.build] : [toolchain.build, toolchain.run];
  if (toolchain.wanted) {
    const { from, range } = toolchain.wanted;
    job.log(
      own
        ? `Note: ${from} asks for Node ${range}, but this server builds every Node app on ${own}.\n`
        : `Using ${toolchain.build.image}, as ${from} asks for ${toolchain.name} ${range}.\n`,
    );
  }
  const [buildId = '', runId] = await freshImages(
    engine,
    job,
    bases.map(({ image }) => image),
  );
  const adding = (id: string, base?: BaseImage) =>
    withPackages(engine, networking, job, id, `${base?.image}`, [...(base?.packages ?? []), ...packages]);
  const build = await adding(buildId, bases[0]);
  if (!runId || Date.now() - (failedAt.get(`${runId} ${packages}`) ?? 0) < RETRY_MS) return { build, run: build };
  // The full image has all that the small one is given, so an app need not fail where Debian's mirrors are out of reach.
  const run = await adding(runId, bases[1]).catch((error) => {
    if (!(error instanceof ShiponceError) || error.code !== 'build_failed') throw error;
    failedAt.set(`${runId} ${packages}`, Date.now());
    job.log(`Note: the app runs in the larger ${toolchain.build.image}, as that step failed.\n`);
    return build;
  });
  return { build, run };
}

/**
 * Images that belong together, such as `node:24` and `node:24-slim`. They are pulled together, so that they have the
 * same libraries: at once if one is missing, and else daily in the background, for the builds that follow.
 */
async function freshImages(engine: Engine, job: BuildJob, names: string[]): Promise<string[]> {
  const key = `${engine.installationId} ${names}`;
  const find = () => Promise.all(names.map((name) => findImage(engine, name)));
  async function pullAll(found: (ImageInspectInfo | undefined)[], attended?: BuildJob) {
    for (const [index, name] of names.entries()) {
      const local = found[index];
      if (local && isMadeHere(local)) continue;
      await pullBaseImage(engine, name, attended).catch((error) => {
        if (!local || attended?.signal.aborted) throw error;
        engine.logger.warn({ image: name, reason: messageOf(error) }, 'A base image could not be brought up to date');
      });
    }
  }
  async function ids() {
    let found = await find();
    if (found.includes(undefined)) {
      await pullAll(found, job);
      pulled.set(key, { at: Date.now() });
      found = await find();
    }
    const { at = 0, before } = pulled.get(key) ?? {};
    const now = before ?? found.map((image) => image?.Id ?? '');
    if (Date.now() - at > FRESH_MS) {
      pulled.set(key, { at: Date.now(), before: now });
      void pullAll(found).finally(() => pulled.set(key, { at: Date.now() }));
    }
    return now;
  }
  return inTurn(key, ids, job.signal);
}

/** No code of the app runs here, so every project that asks for the same packages gets the same image. */
async function withPackages(
  engine: Engine,
  networking: Networking,
  job: BuildJob,
  id: string,
  name: string,
  asked: string[],
) {
  const packages = [...new Set(asked)].sort();
  if (packages.length === 0) return id;
  const repo = repositoryOf(engine, SHARED);
  const tag = `${sha256(`${name} ${packages}`).slice(0, 24)}-${id.slice(-24)}`;
  async function make(): Promise<string> {
    const made = await findImage(engine, `${repo}:${tag}`);
    if (made) return made.Id;
    job.log(`$ apt-get install ${packages.join(' ')} (in ${name})\n`);
    const container = await createContainer(engine, jobName(job.name), {
      Image: id,
      Entrypoint: ['sleep', '2147483647'],
      User: '0:0',
      Labels: labelsOf(engine),
      HostConfig: {
        ...confinement(engine, 'build'),
        NetworkMode: (await networking.bridgeFor(job.trust, { recheck: true })).name,
      },
    });
    async function install(): Promise<string> {
      await container.start();
      const Cmd = ['sh', '-c', INSTALL_PACKAGES, 'sh', ...packages];
      if ((await execute(container, job.log, { Cmd, Env: envList(reachableMirrors(job.trust)) })) !== 0) {
        throw new ShiponceError(
          'build_failed',
          `The system packages ${packages.join(', ')} could not be installed in ${name}. Check "packages" in shiponce.json against https://packages.debian.org, and that builds can reach Debian's mirrors.`,
        );
      }
      return (await container.commit({ repo, tag })).Id;
    }
    return usingContainer(container, install, { signal: job.signal, hurried: true });
  }
  return inTurn(tag, make, job.signal);
}
