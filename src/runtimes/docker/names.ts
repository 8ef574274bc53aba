import { join } from 'node:path';
import type { Work } from '../runtime.js';
import type { Engine } from './engine.js';

export const INSTALLATION_LABEL = 'shiponce.installation';
export const PROJECT_LABEL = 'shiponce.project';
export const SERVICE_LABEL = 'shiponce.service';
export const TRUST_LABEL = 'shiponce.trust';
export const WORK_LABEL = 'shiponce.work';
export const PORT_LABEL = 'shiponce.port';
/** On images that were built from a Node plan. */
export const NODE_LABEL = 'shiponce.node';

/** Containers inherit labels from users' images, so what a container is for is read from its name. */
export const APP_PREFIX = 'shiponce-app-';
export const JOB_PREFIX = 'shiponce-job-';
export const TOOL_PREFIX = 'shiponce-tool-';
export const BACKUP_TOOL = 'backup-';
export const DEPENDENCIES_PREFIX = 'dependencies-';

export const labelsOf = ({ installationId }: Engine, projectId?: string): Record<string, string> => ({
  [INSTALLATION_LABEL]: installationId,
  ...(projectId && { [PROJECT_LABEL]: projectId }),
});

export const imageLabelsOf = (engine: Engine, { projectId, trust }: Work) => ({
  ...labelsOf(engine, projectId),
  [TRUST_LABEL]: trust,
});

/** A filter for the engine's lists: only what this installation labelled. */
export const ours = ({ installationId }: Engine) => ({ label: [`${INSTALLATION_LABEL}=${installationId}`] });

export const repositoryOf = ({ installationId }: Engine, projectId: string) =>
  `shiponce/${installationId}/${projectId}`;

export const volumeOf = ({ installationId }: Engine, id: string) => `shiponce-${installationId}-${id}`;

/** Where a Node app is in its image. */
export const APP_FOLDER = '/app';

/** Static builds' output, by work, on its way from a container to the blob store. */
export const siteCopiesIn = ({ config }: Engine) => join(config.dataDir, 'site-copies');

export function splitImage(image: string): { repo: string; tag: string } {
  const colon = image.lastIndexOf(':');
  return { repo: image.slice(0, colon), tag: image.slice(colon + 1) };
}
