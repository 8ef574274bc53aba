import type { InlineFiles } from '../contract/deployments.js';
import type { ArchiveAnswer, ManifestAnswer, ManifestBody } from '../contract/sources.js';
import type { Scope } from './ledger/receipts.js';
import type { Manifest } from './manifest.js';

export interface Upload {
  body: AsyncIterable<Buffer>;
  /** The length that the sender announced, if any. */
  size?: number;
}

/** What the gateway needs. It reads the blob store alone, so it works while the database is away. */
export interface SourceReader {
  /** Cached. Throws `source_not_found`. */
  manifest(accountId: string, digest: string): Promise<Manifest>;
  /** A local file with the blob's bytes, fetched into the bounded cache if the store is remote. Never write to it. */
  localPath(accountId: string, hash: string): Promise<string>;
}

/**
 * Content-addressed files. Each account has its own, so none can learn what another stored. A `scope` narrows that to
 * one project of the account.
 */
export interface Sources extends SourceReader {
  /** Each `add` returns the digest of the manifest: the same files give the same digest, however they arrive. */
  addFiles(accountId: string, files: InlineFiles): Promise<string>;
  /** Lays files over an earlier source, as `addFiles` would store the result. */
  addChanges(
    accountId: string,
    changes: { base: string; files: InlineFiles; remove?: string[] },
    scope?: Scope,
  ): Promise<string>;
  /** Stores a build's output. Links that leave it, dangle or loop throw `invalid_source`. */
  addDirectory(accountId: string, directory: string): Promise<string>;
  /** Takes a tar, tar.gz or zip, less its wrapping folder and what is never uploaded. */
  addArchive(accountId: string, upload: Upload, scope?: Scope): Promise<ArchiveAnswer>;
  /** Stores the described source if the account has all its blobs, and else names those for `addBlobs`. */
  addManifest(accountId: string, body: ManifestBody, scope?: Scope): Promise<ManifestAnswer>;
  addBlobs(accountId: string, upload: Upload, scope?: Scope): Promise<void>;
  /** Throws `source_not_found` unless the account has it whole, and keeps `collect` off it for the grace period. */
  keep(accountId: string, digest: string, scope?: Scope): Promise<void>;
  /** Takes back one `addFiles` or `keep`, whose publish was refused, so that the files do not use up the account's room. */
  withdraw(accountId: string, digest: string): Promise<void>;
  /** Writes the files into a folder as copies, with links and run bits. */
  checkout(accountId: string, files: Manifest, directory: string): Promise<void>;
  /** Removes the account's manifests that are neither in use nor recent, and the blobs that only they held. */
  collect(accountId: string, inUse: () => Promise<Set<string>>): Promise<void>;
  storedBytes(accountId: string): Promise<number>;
}
