import type { Generated } from 'kysely';

/** Every change to an account's blobs and manifests locks this row first. */
interface SourceAccounts {
  account_id: string;
  bytes: number;
  /** Goes up by one with each lock. */
  turn: number;
}

/** The row comes before the stored object and goes after it, so that a crash leaves no object without one. */
interface SourceBlobs {
  account_id: string;
  hash: string;
  size: number;
  /** The account's turn when the row was made, or last passed to or from a collector. */
  turn: number;
  /** 1 while the object is known to be durable. */
  stored: Generated<number>;
  /** How many manifests hold it. */
  refs: Generated<number>;
  /** When it may be removed; 0 while a manifest holds it. */
  expires_at: number;
  /** Set while a collector is removing the object. Nobody may write it meanwhile. */
  removing_until: number | null;
}

interface SourceManifests {
  account_id: string;
  digest: string;
  /** 1 if only builds have stored it, so that no client is about to publish it. */
  built: number;
  /** How many publishes and builds have named it, less the publishes that were refused. */
  holds: number;
  /** Null unless it was uploaded ahead of a publish. `refused` if a publish of it was refused since. */
  upload: 'waiting' | 'refused' | null;
  /** When it was last stored or named by a publish. */
  touched_at: number;
}

export interface SourceTables {
  source_accounts: SourceAccounts;
  source_blobs: SourceBlobs;
  source_manifests: SourceManifests;
  /** The files and whole sources that the tokens of the project with this name have sent. */
  source_receipts: { account_id: string; hash: string; project: string; kind: 'file' | 'source' };
  /** No object is removed while one of these lasts. */
  collection_pauses: { id: string; expires_at: number };
}
