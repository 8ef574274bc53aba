import type { ManifestAnswer, ManifestBody } from '../contract/sources.js';
import { ShiponceError } from '../errors/error.js';
import { assemble } from './assemble.js';
import { type Content, contentOf } from './content.js';
import { storedBytes } from './ledger/account.js';
import { checkRoom, type Ledger, storeBlobs, storedSizes } from './ledger/blobs.js';
import { commitManifest, hasManifest, touchManifest, type Use } from './ledger/manifests.js';
import { mayUseSource, recordReceipts, type Scope, visibleAmong } from './ledger/receipts.js';
import { checkUploadSize, type SourceLimits } from './limits.js';
import { blobsOf, type Entry, encodeManifest, fileEntry, type Manifest } from './manifest.js';
import { cleanPath, invalidSource, quoted } from './paths.js';
import { type CachingReader, sourceNotFound } from './reader.js';
import { makingRoom } from './refused.js';

const TRIES = 5;

export interface Intake extends Ledger {
  limits: SourceLimits;
  reader: CachingReader;
  scope: Scope;
}

/** Stores a source whose every byte the server holds, here or in its `base`, and gives its digest. */
export async function addWhole(
  intake: Intake,
  accountId: string,
  source: { entries: (readonly [string, Entry])[]; contents: Content[]; base?: Manifest },
  use: Use,
): Promise<string> {
  const manifest = await assemble(intake.limits, source.entries, source.base);
  // A collector can take a blob that the account had, between its check and the commit.
  for (let tries = 0; tries < TRIES; tries++) {
    const digest = await makingRoom(intake, accountId, () => save(intake, accountId, manifest, source.contents, use));
    if (digest) return digest;
  }
  throw new ShiponceError('storage_unavailable', 'The files expired while they were being stored. Publish again.');
}

/** Stores the source that a client describes if the account has all its blobs, and else names those to send. */
export function addDescribed(intake: Intake, accountId: string, body: ManifestBody): Promise<ManifestAnswer> {
  return makingRoom(intake, accountId, () => saveDescribed(intake, accountId, body));
}

async function saveDescribed(intake: Intake, accountId: string, body: ManifestBody): Promise<ManifestAnswer> {
  const { database, limits } = intake;
  const given = body.files.map(({ path, ...entry }): [string, Entry] => {
    if ('link' in entry) return [path, entry];
    checkUploadSize(limits, entry.size, quoted(path));
    return [path, fileEntry(entry, entry.executable)];
  });
  const manifest = await assemble(limits, given, await baseOf(intake, accountId, body));
  if (body.base && body.base.count !== manifest.size) throw sourceNotFound(body.base.digest);

  const described = body.files.filter((file) => 'hash' in file);
  const hashes = [...new Set(described.map(({ hash }) => hash))];
  const stored = await storedSizes(database, accountId, await visibleAmong(intake, accountId, 'file', hashes));
  const missing = new Map<string, number>();
  for (const { path, hash, size } of described) {
    const actual = stored.get(hash);
    if (actual === undefined) missing.set(hash, size);
    else if (actual !== size)
      throw invalidSource(`${quoted(path)} has ${actual} bytes, not ${size}. Correct its size.`);
  }
  if (missing.size > 0) {
    const limit = await intake.storageLimitOf(accountId);
    const more = [...missing.values()].reduce((sum, size) => sum + size, 0);
    if (limit !== null) checkRoom(limit, await storedBytes(database, accountId), more);
    return { digest: null, missing: [...missing.keys()] };
  }

  const digest = await save(intake, accountId, manifest, [], 'upload');
  if (digest) return { digest, missing: [] };
  // A collector came between. The client starts again, with every file.
  if (body.base) throw sourceNotFound(body.base.digest);
  return { digest: null, missing: [] };
}

/** Stores blobs for a manifest that is yet to be described. */
export async function addBlobs(intake: Intake, accountId: string, contents: Content[]): Promise<void> {
  await makingRoom(intake, accountId, () => storeBlobs(intake, accountId, contents));
  await recordReceipts(
    intake,
    accountId,
    'file',
    contents.map(({ hash }) => hash),
  );
}

/** Starts a source's grace period again. One outside the scope is answered exactly as one that does not exist. */
export async function keep(intake: Intake, accountId: string, digest: string): Promise<void> {
  const kept =
    (await mayUseSource(intake, accountId, digest)) &&
    (await touchManifest(intake.database, accountId, digest, 'publish'));
  if (!kept) throw sourceNotFound(digest);
}

/** An earlier source less some of its files, each of which it must have. */
export async function startFrom(
  intake: Intake,
  accountId: string,
  digest: string,
  remove: string[],
): Promise<Manifest> {
  const kept = new Map(await baseOf(intake, accountId, { base: { digest, removed: [] } }));
  for (const path of new Set(remove.map(cleanPath))) {
    if (!kept.delete(path))
      throw invalidSource(`The base has no file ${quoted(path)} to remove. Name each file by its whole path.`);
  }
  return kept;
}

async function baseOf(intake: Intake, accountId: string, { base }: { base?: { digest: string; removed: string[] } }) {
  if (!base) return undefined;
  const { digest } = base;
  const known =
    (await mayUseSource(intake, accountId, digest)) && (await hasManifest(intake.database, accountId, digest));
  if (!known) throw sourceNotFound(digest);
  const manifest = await intake.reader.manifest(accountId, digest);
  if (base.removed.length === 0) return manifest;
  const kept = new Map(manifest);
  for (const path of base.removed) kept.delete(cleanPath(path));
  return kept;
}

/** Gives the digest, or undefined if a blob is missing. */
async function save(intake: Intake, accountId: string, manifest: Manifest, contents: Content[], use: Use) {
  const encoded = contentOf(encodeManifest(manifest));
  const digest = encoded.hash;
  if (!(await touchManifest(intake.database, accountId, digest, use))) {
    const needed = blobsOf(manifest);
    await storeBlobs(intake, accountId, [encoded, ...contents.filter(({ hash }) => needed.has(hash))]);
    const holder = { accountId, digest, hashes: [...needed.keys()] };
    if (!(await commitManifest(intake.database, holder, use))) return undefined;
    intake.reader.remember(accountId, digest, manifest);
  }
  await recordReceipts(intake, accountId, 'source', [digest]);
  return digest;
}
