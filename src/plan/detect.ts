import type { Service } from '../releases/service.js';
import { planApp } from './plan-app.js';
import type { BuildPlan } from './recipe.js';
import type { ServiceSettings } from './settings.js';
import { invalid, type SourceFiles } from './source-files.js';

export type Detected = { folder: string; settings: ServiceSettings; notes: string[]; wantedNode?: string } & (
  | { site: string }
  | ({ plan: BuildPlan } & Pick<Service, 'start' | 'releaseCommand' | 'readsPort'>)
);

/** The plan of an app that has one service. */
export async function detect(files: SourceFiles): Promise<Detected> {
  const { services, notes } = await planApp(files, { runtime: 'docker', envNames: [] });
  const [service] = services;
  if (!service || services.length > 1 || service.recipe.type === 'image')
    throw invalid('The app', 'it is not one service');
  const { recipe, root, site, port, healthPath, volume, replicas, start, releaseCommand, readsPort } = service;
  const common = { folder: root, notes, settings: { ...site, port, healthPath, volume, replicas } };
  return recipe.type === 'files'
    ? { ...common, site: recipe.folder }
    : { ...common, plan: recipe, start, releaseCommand, readsPort };
}
