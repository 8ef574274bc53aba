import { join } from 'node:path';
import slugify from '@sindresorhus/slugify';
import { sha256 } from '../../files/hash-file.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import type { InstanceSpec, Work } from '../runtime.js';
import type { Engine } from './engine.js';

export const INSTALLATION_LABEL = 'shiponce.installation';
export const PROJECT_LABEL = 'shiponce.project';
export const INSTANCE_LABEL = 'shiponce.instance';
export const SERVICE_LABEL = 'shiponce.service';
export const TRUST_LABEL = 'shiponce.trust';
export const WORK_LABEL = 'shiponce.work';
export const PORT_LABEL = 'shiponce.port';
/** On images that were built from a recipe's steps, in any language. */
export const NODE_LABEL = 'shiponce.node';

/** Containers inherit labels from users' images, so what a container is for is read from its name. */
export const INSTANCE_PREFIX = 'shiponce_';
/** An instance of an earlier version has its name after this. It was given no label for its name or service. */
export const UNLABELLED_PREFIX = 'shiponce-app-';
export const INSTANCE_PREFIXES = [INSTANCE_PREFIX, UNLABELLED_PREFIX];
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

/** Project and service for people to read, short enough for the 63 characters of a Swarm service's name. */
export function captionOf({ title, service }: InstanceSpec): string {
  const shorten = (text: string, length: number) =>
    slugify(text.slice(0, 100)).slice(0, length).replace(/-$/, '') || 'app';
  const part = shorten(service.name, 20);
  return `${shorten(title, 40 - part.length)}_${part}`;
}

/** The name of an instance's container or Swarm service. */
export const engineNameOf = ({ installationId }: Engine, spec: InstanceSpec) =>
  `${INSTANCE_PREFIX}${captionOf(spec)}_${sha256(`${installationId} ${spec.name}`).slice(0, 12)}`;

/** Each is always set, so that none comes from the image. */
export const instanceLabelsOf = (engine: Engine, spec: InstanceSpec, port: number | undefined) => ({
  ...labelsOf(engine, spec.projectId),
  [INSTANCE_LABEL]: spec.name,
  [SERVICE_LABEL]: spec.service.name,
  [PORT_LABEL]: String(port ?? ''),
});

/** A filter for the engine's lists that finds an instance by its label. */
export const labelledAs = (engine: Engine, name: string) => ({
  label: [...ours(engine).label, `${INSTANCE_LABEL}=${name}`],
  name: [INSTANCE_PREFIX],
});

/** Which instance a container or Swarm service is. */
export function identify(engineName: string, labels: Record<string, string>) {
  const unlabelled = engineName.startsWith(UNLABELLED_PREFIX);
  return {
    name: unlabelled ? engineName.slice(UNLABELLED_PREFIX.length) : (labels[INSTANCE_LABEL] ?? ''),
    projectId: labels[PROJECT_LABEL] ?? '',
    service: unlabelled ? ONLY_SERVICE : (labels[SERVICE_LABEL] ?? ''),
  };
}

export const repositoryOf = ({ installationId }: Engine, projectId: string) =>
  `shiponce/${installationId}/${projectId}`;

export const volumeOf = ({ installationId }: Engine, id: string) => `shiponce-${installationId}-${id}`;

/** Where an app that was built from steps is in its image. */
export const APP_FOLDER = '/app';

/** Where a container has the volumes that its links lead into. */
export const LINKED_MOUNT = '/shiponce-files';
/** Follows an artifact's name in that of an image which adds such links to it. */
export const LINKED_TAG = '-linked-';

/** Static builds' output, by work, on its way from a container to the blob store. */
export const siteCopiesIn = ({ config }: Engine) => join(config.dataDir, 'site-copies');

export function splitImage(image: string): { repo: string; tag: string } {
  const colon = image.lastIndexOf(':');
  return { repo: image.slice(0, colon), tag: image.slice(colon + 1) };
}
