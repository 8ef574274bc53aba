import { posix } from 'node:path';
import { newId } from '../../database/ids.js';
import type { VolumeRow } from '../../database/tables/releases.js';
import { isWithin, type Kept, type Layout, type Seeds, type Workdir } from '../../runtimes/files/kept-files.js';
import { ownerOf, volumesOf } from '../volumes.js';
import type { Keeping, Tenant } from './writers.js';

export interface KeptPath extends Kept {
  folder: boolean;
}

/** Images declare these as volumes for speed, and not to keep them. */
const SCRATCH = /^\/(tmp|run|var\/(tmp|run|log|cache))(\/|$)/;

/** The volumes that a service has: its folder's, and those whose folder is gone if it is their evident heir. */
export function volumesFor(rows: VolumeRow[], { service, owners }: Tenant): VolumeRow[] {
  const owner = ownerOf(service);
  const ofFolders = owners.filter((each) => each.owner.startsWith('folder '));
  const isOnlyFolder = !service.hasOwnFiles && ofFolders.every((each) => each.owner === owner);
  const inherits = (row: VolumeRow) =>
    !owners.some((each) => each.owner === row.owner) &&
    (row.service === service.name || (isOnlyFolder && row.owner.startsWith('folder ')));
  const isOwn = (row: VolumeRow) => row.owner === owner || !!service.mounts?.some(({ id }) => id === row.id);
  return [...rows.filter(isOwn), ...rows.filter((row) => !isOwn(row) && inherits(row))];
}

export const keepsFiles = (rows: VolumeRow[], tenant: Tenant) =>
  tenant.service.volume !== undefined ||
  volumesFor(rows, tenant).some((row) => row.kind !== 'linked' || row.paths !== '[]');

/** Each copy of a service has its own files, and a volume has one writer. */
export const isReplicated = ({ runtime }: Keeping, rows: VolumeRow[], tenant: Tenant) =>
  runtime.name === 'swarm' && (tenant.service.replicas ?? 1) > 1 && !keepsFiles(rows, tenant);

/**
 * The paths that are kept for one service, as its project's rows give them. A folder that a setting or the image names
 * has a volume of its own. All other paths are links into one volume, whose row lists them, a folder with a final slash.
 */
export class KeptPaths {
  /** Linked paths that a mounted volume has come to cover, each with its place there. */
  covered: { from: KeptPath; kept: Kept }[] = [];
  all: KeptPath[] = [];

  private constructor(
    private readonly keeping: Keeping,
    private readonly tenant: Tenant,
    readonly layout: Layout,
    public rows: VolumeRow[],
  ) {
    this.#resolve();
  }

  static async read(keeping: Keeping, tenant: Tenant, workdir?: Workdir): Promise<KeptPaths> {
    const [layout, rows] = await Promise.all([
      workdir?.layout(tenant.service.start) ?? keeping.runtime.files.layoutOf(tenant.artifact, tenant.service.start),
      volumesOf(keeping.database, tenant.projectId),
    ]);
    return new KeptPaths(keeping, tenant, layout, volumesFor(rows, tenant));
  }

  get seeds(): Seeds {
    return Object.fromEntries(this.rows.map(({ id, seeds }) => [id, JSON.parse(seeds)]));
  }

  get isReplicated(): boolean {
    return isReplicated(this.keeping, this.rows, this.tenant);
  }

  /** The image's `VOLUME`s that have no volume yet. */
  get undeclared(): string[] {
    const isCovered = (path: string) =>
      this.all.some((each) => (each.path === path ? !each.inside : each.inside && isWithin(path, each.path)));
    return this.layout.volumes.filter((path) => !SCRATCH.test(path) && !isCovered(path));
  }

  /** As the app's author would write it. */
  nameOf = (path: string) => (isWithin(path, this.layout.root) ? posix.relative(this.layout.folder, path) : path);

  /** Makes the rows for the image's `VOLUME`s, and for the files that the setting names. */
  async declare(): Promise<void> {
    if (this.isReplicated) return;
    for (const path of this.undeclared) await this.#insert('image', path);
    const { volume = [], mounts = [] } = this.tenant.service;
    const files = [volume].flat().filter((path) => !mounts.some((mount) => mount.path === path));
    await this.add(files.map(this.#absolute));
  }

  /** Links these paths from now on. A folder has a final slash. */
  async add(paths: string[], instead: string[] = []): Promise<void> {
    const staying = this.all.filter(({ path }) => !instead.includes(path));
    const added = paths
      .filter((path) => !staying.some((each) => isWithin(path, each.path)))
      .map((path) => this.nameOf(path) + (path.endsWith('/') ? '/' : ''));
    if (added.length + instead.length === 0) return;
    if (!this.rows.some(({ kind }) => kind === 'linked')) await this.#insert('linked', '');
    const linked = this.rows.filter(({ kind }) => kind === 'linked');
    const holder =
      linked.find(({ id }) => this.all.some((each) => each.volumeId === id && instead.includes(each.path))) ??
      linked[0];
    for (const row of linked) {
      const left = (JSON.parse(row.paths) as string[]).filter((path) => !instead.includes(this.#absolute(path)));
      await this.update(row, { paths: JSON.stringify([...new Set([...left, ...(row === holder ? added : [])])]) });
    }
    this.#resolve();
  }

  async update(row: VolumeRow, change: Partial<VolumeRow>): Promise<void> {
    await this.keeping.database.db.updateTable('volumes').set(change).where('id', '=', row.id).execute();
    Object.assign(row, change);
  }

  async saveSeeds(seeds: Seeds, seeded_for: string | null): Promise<void> {
    for (const row of this.rows) await this.update(row, { seeds: JSON.stringify(seeds[row.id] ?? {}), seeded_for });
  }

  #absolute = (path: string) => posix.resolve(this.layout.folder, path);

  async #insert(kind: VolumeRow['kind'], path: string): Promise<void> {
    const { projectId: project_id, service } = this.tenant;
    const values = { id: newId('v'), project_id, service: service.name, owner: ownerOf(service), kind, path };
    this.rows.push(
      await this.keeping.database.db.insertInto('volumes').values(values).returningAll().executeTakeFirstOrThrow(),
    );
    this.#resolve();
  }

  #resolve(): void {
    const { mounts = [], volume = [] } = this.tenant.service;
    // A release that is rolled back to finds a volume where it named it.
    const pathOf = (row: VolumeRow) => mounts.find(({ id }) => id === row.id)?.path ?? row.path;
    const namedFiles = [volume].flat().filter((path) => !mounts.some((mount) => mount.path === path));
    const rank = (row: VolumeRow) => (row.kind === 'image' ? 0 : mounts.some(({ id }) => id === row.id) ? 1 : 2);
    const mounted = this.rows
      .filter((row) => row.kind !== 'linked' && pathOf(row) && !namedFiles.includes(pathOf(row)))
      .toSorted((a, b) => rank(a) - rank(b))
      .map((row) => ({ path: this.#absolute(pathOf(row)), volumeId: row.id, inside: '', folder: true }));
    const linked = this.rows.flatMap(({ id, paths }) =>
      (JSON.parse(paths) as string[]).map((path) => ({
        path: this.#absolute(path),
        volumeId: id,
        inside: posix
          .join(path.startsWith('/') ? 'root' : 'files', path.replace(/(?<![^/])\.\.(?=\/)/g, '_up_'))
          .replace(/\/$/, ''),
        folder: path.endsWith('/'),
      })),
    );

    const byPath = new Map<string, KeptPath>();
    // A folder inside a linked one is kept already.
    const isInLinked = ({ path }: Kept) => linked.some((each) => each.path !== path && isWithin(path, each.path));
    for (const each of mounted) if (!byPath.has(each.path) && !isInLinked(each)) byPath.set(each.path, each);
    this.covered = [];
    for (const from of linked) {
      const cover = coverOf(byPath, from.path);
      if (!cover) byPath.set(from.path, from);
      else if (!cover.inside)
        this.covered.push({
          from,
          kept: { path: from.path, volumeId: cover.volumeId, inside: posix.relative(cover.path, from.path) },
        });
    }
    this.all = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }
}

/** The entry for a path, or else for the nearest folder above it. */
export function coverOf<T>(byPath: Map<string, T>, path: string): T | undefined {
  for (let each = path; each !== '/'; each = posix.dirname(each)) if (byPath.has(each)) return byPath.get(each);
  return undefined;
}
