import type { Generated, Selectable } from 'kysely';
import type { RuntimeName } from '../../contract/release.js';

/** What one build made. It is kept while a release names it, or while it is of its project's latest try. */
interface Artifacts {
  id: string;
  project_id: string;
  /** The keyed digest of all that went into it. */
  inputs: string;
  /** Null for files in the content store, which need no runtime. */
  runtime: RuntimeName | null;
  /** The runtime's name for a folder or an image, or the digest of a manifest. */
  location: string;
  /** The port that an image exposes. */
  port: number | null;
  /** The project's fence when a deployment last made or chose it. */
  fence: number;
}

interface Services {
  release_id: string;
  name: string;
  position: number;
  type: 'web' | 'worker' | 'private' | 'schedule' | 'job';
  artifact_id: string;
  /** Of a release of an earlier version. Later ones name their volumes in `spec`. */
  volume_id: string | null;
  /** JSON: the service, and its site if it is one. */
  spec: string;
}

/** The row comes before the volume. The other columns say how it was last used, by which the next release finds it. */
interface Volumes {
  id: string;
  project_id: string;
  service: string;
  /** `folder <root>` for services that are built from the source, and `service <name>` for one that runs an image. */
  owner: string;
  /** All of it is one folder that `volume` or the image names, or else it has whatever is `linked` into the app's folder. */
  kind: Generated<'declared' | 'image' | 'linked'>;
  /** That one folder: absolute, or relative to the service's. */
  path: string;
  /** JSON: the linked paths. A folder has a final slash. */
  paths: Generated<string>;
  /** JSON: the hashes of the published files that were brought into it. */
  seeds: Generated<string>;
  /** A digest of the artifact and the paths for which that was last done. */
  seeded_for: string | null;
}

export interface ReleaseTables {
  artifacts: Artifacts;
  /** Never changes. Rollbacks and renames name the same row as the publish that made it. */
  releases: { id: string; project_id: string };
  services: Services;
  volumes: Volumes;
}

export type ArtifactRow = Selectable<Artifacts>;
export type VolumeRow = Selectable<Volumes>;
