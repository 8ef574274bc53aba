import semver from 'semver';
import type { Release } from '../contract/release.js';
import type { Warning } from '../contract/warnings.js';
import { type Detected, detect } from '../plan/detect.js';
import { SETTINGS_FILE } from '../plan/settings.js';
import { invalid, SourceFiles } from '../plan/source-files.js';
import type { Attended, Runtime, Work } from '../runtimes/runtime.js';
import { reviewSite } from '../sites/review.js';
import type { Sources } from '../sources/sources.js';

interface BuildDeps {
  sources: Pick<Sources, 'manifest' | 'localPath' | 'checkout' | 'addDirectory'>;
  runtime: Pick<Runtime, 'name' | 'artifacts'>;
}

/** Turns a source into a release. Plain files are their own release, with no checkout and no runtime. */
export async function buildRelease(
  { sources, runtime }: BuildDeps,
  {
    accountId,
    source,
    warn,
    ...job
  }: Work & Attended & { accountId: string; source: string; warn(warning: Warning): void },
): Promise<Release> {
  const localPath = (hash: string) => sources.localPath(accountId, hash);
  const open = async (digest: string) => new SourceFiles(digest, await sources.manifest(accountId, digest), localPath);
  const files = await open(source);
  const detected = await detect(files);
  const { port, healthPath, volume, replicas } = detected.settings;
  job.log([...detected.notes, ...caveats(detected, runtime), ''].join('\n'));
  async function site(digest: string, root: string): Promise<Release> {
    const asked = {
      source: files,
      appFolder: detected.folder,
      output: await open(digest),
      root,
      settings: detected.settings,
    };
    return { type: 'static', ...(await reviewSite(asked, { env: job.env, log: job.log, warn })) };
  }
  if ('site' in detected) return site(source, detected.site);

  if (runtime.name === 'process' && detected.plan.type === 'node' && volume?.startsWith('/')) {
    throw invalid(
      SETTINGS_FILE,
      `the volume ${volume} needs containers, and this server has none. Use a relative path, such as "data"`,
    );
  }
  const built = await runtime.artifacts.build(
    {
      ...job,
      source: {
        manifest: files.manifest,
        localPath,
        checkout: (directory) => sources.checkout(accountId, source, directory),
      },
      storeOutput: (directory) => sources.addDirectory(accountId, directory),
    },
    detected.plan,
  );
  if ('files' in built) return site(built.files, '');
  return {
    type: 'server',
    runtime: runtime.name,
    artifact: built.artifact,
    start: detected.start,
    releaseCommand: detected.releaseCommand,
    readsPort: detected.readsPort,
    port: port ?? built.port,
    healthPath,
    volume,
    replicas,
  };
}

/** What the app asks for and will not get, none of which is reason to refuse it. */
function* caveats(detected: Detected, { name }: BuildDeps['runtime']): Iterable<string> {
  const { wantedNode, settings } = detected;
  if (wantedNode && (name !== 'process' || !semver.satisfies(process.version, wantedNode.slice(0, 200)))) {
    const actual = name === 'process' ? `Node ${process.versions.node}` : "the Node of the server's base image";
    yield `Note: engines.node in package.json asks for Node ${wantedNode}. The app gets ${actual} regardless.`;
  }
  const isSite = 'site' in detected || (detected.plan.type === 'node' && detected.plan.outputs);
  if (isSite) {
    const unused = (['port', 'healthPath', 'release', 'volume', 'replicas'] as const).filter((key) => settings[key]);
    if (unused.length > 0) yield `Note: a static site has no use for ${unused.join(', ')}.`;
  } else if (name !== 'swarm' && (settings.replicas ?? 1) > 1) {
    yield 'Note: one copy of the app runs, since replicas need the swarm runtime.';
  }
}
