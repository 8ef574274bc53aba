import { sha256 } from '../files/hash-file.js';
import type { PlannedService, Recipe } from '../plan/plan.js';
import { encodeManifest, type Manifest } from '../sources/manifest.js';
import type { Building } from './building.js';

/** One build, and the services that it serves. */
export interface Build {
  /** The keyed digest of all that can change its result. */
  inputs: string;
  recipe: Recipe;
  /** The part of the source that it gets. */
  manifest: Manifest;
  services: PlannedService[];
}

/** The distinct builds that a plan's services need. */
export function buildsOf(
  { keyring, runtime, claim }: Building,
  source: { digest: string; manifest: Manifest },
  services: PlannedService[],
): Build[] {
  const builds = new Map<string, Build>();
  for (const service of services) {
    const { recipe, omit, adaptation } = service;
    const whole = omit.length === 0;
    const manifest = recipe.type === 'image' ? new Map() : whole ? source.manifest : without(source.manifest, omit);
    const files = manifest === source.manifest ? source.digest : sha256(encodeManifest(manifest));
    const inputs = keyring.digest([
      recipe,
      files,
      runtime.name,
      claim.trust,
      readsEnv(recipe) && claim.env,
      ...(adaptation ? [adaptation] : []),
    ]);
    const build: Build = builds.get(inputs) ?? { inputs, recipe, manifest, services: [] };
    build.services.push(service);
    builds.set(inputs, build);
  }
  return [...builds.values()];
}

function without(manifest: Manifest, omit: string[]): Manifest {
  const omitted = new Set(omit);
  const isOmitted = (path: string): boolean =>
    omitted.has(path) || (path.includes('/') && isOmitted(path.slice(0, path.lastIndexOf('/'))));
  return new Map([...manifest].filter(([path]) => !isOmitted(path)));
}

/** A cached install is reused whatever the env, so a recipe with no other step is too. */
function readsEnv(recipe: Recipe): boolean {
  if (recipe.type === 'files' || recipe.type === 'image') return false;
  return recipe.type === 'dockerfile' || recipe.build.length > 0 || recipe.dependencies?.files === null;
}
