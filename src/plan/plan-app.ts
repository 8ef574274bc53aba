import semver from 'semver';
import type { RuntimeName } from '../contract/release.js';
import { ONLY_SERVICE } from '../releases/service.js';
import { type Detected, detect } from './detect.js';
import type { Plan, PlannedService } from './plan.js';
import { SETTINGS_FILE } from './settings.js';
import { invalid, type SourceFiles } from './source-files.js';

export interface PlanContext {
  runtime: RuntimeName;
  /** The names of the project's variables. */
  envNames: string[];
}

/** Decides what a source is, from its manifest and a few of its files. It runs none of the source's code. */
export async function planApp(files: SourceFiles, { runtime }: PlanContext): Promise<Plan> {
  const detected = await detect(files);
  const notes = [...detected.notes, ...caveats(detected, runtime)];
  return { services: [serviceOf(detected, runtime)], notes, warnings: [] };
}

function serviceOf(detected: Detected, runtime: RuntimeName): PlannedService {
  const { port, healthPath, volume, replicas, spa, publicFiles } = detected.settings;
  const common = { name: ONLY_SERVICE, type: 'web' as const, path: '/', root: detected.folder, omit: [] };
  const site = { spa, publicFiles };
  if ('site' in detected) return { ...common, site, recipe: { type: 'files', folder: detected.site } };
  const { plan: recipe, start, releaseCommand, readsPort } = detected;
  if (runtime === 'process' && recipe.type === 'node' && volume?.startsWith('/')) {
    throw invalid(
      SETTINGS_FILE,
      `the volume ${volume} needs containers, and this server has none. Use a relative path, such as "data"`,
    );
  }
  if (recipe.type === 'node' && recipe.outputs) return { ...common, site, recipe };
  const launcher = detected.launcher ?? { argv: [], cwd: '' };
  return { ...common, recipe, start, releaseCommand, launcher, readsPort, port, healthPath, volume, replicas };
}

/** What the app asks for and will not get, none of which is reason to refuse it. */
function* caveats(detected: Detected, name: RuntimeName): Iterable<string> {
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
