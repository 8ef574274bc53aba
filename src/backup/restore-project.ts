import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { admit } from '../claim/admit.js';
import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import type { Deployment } from '../contract/deployments.js';
import { PREVIEW_MARK, projectNameSchema } from '../contract/names.js';
import { holdingData } from '../data/snapshots/hold.js';
import type { Database } from '../database/database.js';
import { PRESENT_SCHEMA, schemaOf } from '../database/migrate.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { publishingSettings } from '../deploy/publishing-settings.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { readAccount } from '../identity/records.js';
import { lockOrCreate } from '../projects/create.js';
import { readDeployment } from '../projects/deployment-views.js';
import { isSlugAvailable, reserveFreeSlug } from '../projects/slugs.js';
import { Keyring } from '../secrets/keyring.js';
import { createSources } from '../sources/create-sources.js';
import { checkout } from '../sources/directories.js';
import { blobsOf, decodeManifest } from '../sources/manifest.js';
import { keyOf } from '../sources/stores/store.js';
import { readArchive } from './archive.js';
import { using } from './artifacts.js';
import { openExistingDatabase } from './existing.js';
import { BLOBS, DATABASE } from './format.js';
import { type Backed, importData } from './import-data.js';
import { type Subject, subjectOf } from './subject.js';
import { verify } from './verify.js';

export interface ProjectRestore {
  project: string;
  /** Its account in the backup, where several have a project of that name. */
  account?: string;
  /** The name and the account that it gets here. Default: those that it had. */
  as?: string;
  toAccount?: string;
  keys?: string;
  signal: AbortSignal;
  onQueued?(deployment: Deployment): void;
}

/**
 * Brings one project of a backup into a running installation. Its data becomes a snapshot, and an ordinary restore puts
 * that in place with the files and env that were live. So it takes the claim, and a snapshot keeps what it replaces.
 */
export async function restoreProject(config: Config, file: string, request: ProjectRestore) {
  let database: Database | undefined;
  let subject: Subject | undefined;
  let scratch: string | undefined;
  try {
    if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
    database = await openExistingDatabase(config);
    subject = await subjectOf(config, database);
    if ((await schemaOf(subject.database)) < PRESENT_SCHEMA)
      throw new Error('The server is older than this command. Restart it with this version first.');
    scratch = await mkdtemp(join(config.dataDir, 'restoring-'));
    return await bringBack(config, subject, file, scratch, request);
  } catch (error) {
    throw new ShiponceError('cannot_restore', messageOf(request.signal.reason ?? error));
  } finally {
    await subject?.close();
    await database?.close();
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}

async function bringBack(config: Config, subject: Subject, file: string, scratch: string, request: ProjectRestore) {
  const { database } = subject;
  const { signal, keys } = request;
  const contents = await verify(file, join(scratch, DATABASE), signal, keys);
  const {
    project: old,
    live,
    volumes,
    domains,
  } = await using(join(scratch, DATABASE), (staged) => readProject(staged, request));
  const ref = { accountId: request.toAccount ?? old.account_id, project: nameOf(request.as ?? old.name) };
  await readAccount(database, ref.accountId).catch(() => {
    throw new Error(`This installation has no account ${ref.accountId}. Name one with --to-account.`);
  });
  const items = () => readArchive(file, signal, keys);
  const backed: Backed = { contents, projectId: old.id, volumes, items, scratch };
  const source =
    live?.source && (await importSource(config, subject, backed, keyOf(old.account_id, live.source), ref.accountId));

  const [theirs, keyring] = [new Keyring(contents.keys.secretKey), new Keyring(subject.keys.secretKey)];
  const reseal = (sealed: string | null) => sealed && keyring.seal(theirs.open(sealed));
  const project = await database.transaction(async (tx) => {
    const row = await lockOrCreate(tx, ref);
    // A project that is still here keeps its settings, as it does through a rollback.
    if (row.last_number > 0 || row.env !== null) return row;
    const settings = {
      env: reseal(old.env),
      preview_env: reseal(old.preview_env),
      sleep_after_seconds: old.sleep_after_seconds,
    };
    await tx.db.updateTable('projects').set(settings).where('id', '=', row.id).execute();
    return row;
  });
  const hasData = old.id in contents.data || volumes.length > 0;
  const keeping = hasData ? await subject.keeping() : undefined;
  const snapshot =
    keeping && (await holdingData(keeping, project.id, signal, (hold) => importData(keeping, hold, backed)));
  const notes = [
    !source &&
      `It was not live, so nothing is published.${snapshot ? ` Its data is snapshot ${snapshot.number}: publish it, and restore that.` : ''}`,
    domains.length > 0 && project.id !== old.id && `Its domains are not added: ${domains.join(', ')}.`,
  ].filter((note) => typeof note === 'string');
  if (!live || !source) return { project: ref.project, deployment: null, notes };

  const publishing: Publishing = {
    database,
    keyring,
    ...publishingSettings(config),
  };
  const ownSlug = old.slug && (await isSlugAvailable(publishing, ref, old.slug)) ? old.slug : undefined;
  const ask = () =>
    admit(
      publishing,
      { ...ref, options: { snapshotId: snapshot?.id, restart: true } },
      {
        asked: [],
        needsFreeClaim: true,
        async intend(tx, row) {
          const built = tx.db.selectFrom('deployments').select('release_id').where('project_id', '=', row.id);
          const kept = await built.where('release_id', '=', live.release_id).executeTakeFirst();
          return {
            kind: 'restore',
            source,
            env: reseal(live.env),
            trust: ref.accountId === ADMIN_ACCOUNT ? live.trust : 'tenant',
            release_id: kept?.release_id ?? null,
            slug: row.slug ?? ownSlug ?? (await reserveFreeSlug(publishing, tx, row)),
            rollback_of: null,
            data: snapshot?.id,
          };
        },
      },
    );
  async function ending(id: string): Promise<Deployment> {
    for await (const _ of database.signals.watch('deployment', { key: id, signal, pollMs: 200 })) {
      const deployment = await readDeployment(database, id, publishing.urlOf);
      if (deployment.finishedAt) return deployment;
    }
    throw signal.reason;
  }
  for (;;) {
    const outcome = await ask();
    if (outcome.outcome !== 'busy') {
      request.onQueued?.(outcome.deployment);
      return { project: ref.project, deployment: await ending(outcome.deployment.id), notes };
    }
    await ending(outcome.deploymentId);
  }
}

function nameOf(given: string): string {
  const name = projectNameSchema.safeParse(given);
  if (name.success && !given.includes(PREVIEW_MARK)) return name.data;
  throw new Error(`"${given}" cannot be a project's name. Give another with --as.`);
}

async function readProject({ db }: Database, { project: name, account }: ProjectRestore) {
  const found = await db
    .selectFrom('projects')
    .selectAll()
    .where('name', '=', name.normalize('NFC'))
    .$if(account !== undefined, (query) => query.where('account_id', '=', account ?? ''))
    .execute();
  const [project] = found;
  if (!project) throw new Error(`The backup has no project "${name}". Check the name, or use an earlier backup.`);
  if (found.length > 1) {
    const accounts = found.map(({ account_id }) => account_id).join(', ');
    throw new Error(`Several accounts in the backup have a project "${name}". Choose with --account: ${accounts}.`);
  }
  const domains = await db.selectFrom('domains').select('name').where('project_id', '=', project.id).execute();
  return {
    project,
    live: await db.selectFrom('deployments').selectAll().where('id', '=', project.live_id).executeTakeFirst(),
    volumes: await db.selectFrom('volumes').selectAll().where('project_id', '=', project.id).execute(),
    domains: domains.map(({ name }) => name),
  };
}

/** Stores the source whose manifest has this key in the backup, and gives its digest. */
async function importSource(
  config: Config,
  subject: Subject,
  { items, scratch }: Backed,
  key: string,
  accountId: string,
) {
  let manifest: ReturnType<typeof decodeManifest> | undefined;
  for await (const { name, content } of items()) {
    if (name !== BLOBS + key) continue;
    manifest = decodeManifest(await text(content));
    break;
  }
  if (!manifest) throw new Error("The backup lacks the project's files. Use another.");
  const files = manifest;
  const hashes = blobsOf(files);
  const folder = BLOBS + key.slice(0, key.indexOf('/') + 1);
  for await (const { name, content } of items()) {
    const hash = name.slice(folder.length);
    if (name.startsWith(folder) && hashes.has(hash)) await writeFile(join(scratch, hash), content);
  }
  const directory = join(scratch, 'source');
  await checkout(
    { localPath: async (_, hash) => join(scratch, hash), manifest: async () => files },
    accountId,
    manifest,
    directory,
  );
  const sources = createSources({ ...subject, config, storageLimitOf: async () => null });
  const digest = await sources.addDirectory(accountId, directory);
  await sources.keep(accountId, digest);
  return digest;
}
