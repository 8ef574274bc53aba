import { existsSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { withCollectionPaused } from '../sources/ledger/removal.js';
import { flushFolder } from '../sources/stores/flush.js';
import { writeArchive } from './archive.js';
import { capture } from './capture.js';
import { openExistingDatabase } from './existing.js';
import { type Summary, summaryOf } from './format.js';
import { type Subject, subjectOf } from './subject.js';

export interface BackupOptions {
  /** Leaves out the built server apps that are kept only for rollback. */
  liveOnly?: boolean;
  /** Public keys to encrypt to. Default: those of the settings. */
  recipients?: string[];
  signal: AbortSignal;
}

/** Writes a new file with all that `restore` needs. The server may be running and publishing. */
export async function backUp(config: Config, file: string, options: BackupOptions): Promise<Summary> {
  let database: Database | undefined;
  let subject: Subject | undefined;
  try {
    if (existsSync(file)) throw new Error(`${file} exists. Choose a new name.`);
    if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}. Make it first.`);
    database = await openExistingDatabase(config);
    subject = await subjectOf(config, database);
    return await write(subject, file, { ...options, recipients: options.recipients ?? config.backupRecipients });
  } catch (error) {
    throw new ShiponceError('cannot_back_up', `No backup was written. ${messageOf(options.signal.reason ?? error)}`);
  } finally {
    await subject?.close();
    await database?.close();
  }
}

async function write(
  subject: Subject,
  file: string,
  { liveOnly, recipients, signal }: BackupOptions,
): Promise<Summary> {
  const scratch = await mkdtemp(`${file}.partial-`);
  try {
    const archive = join(scratch, 'archive');
    const contents = await withCollectionPaused(subject.database, (lost) => {
      const ending = AbortSignal.any([signal, lost]);
      return writeArchive(
        archive,
        ending,
        (add) => capture(subject, { add, scratch, liveOnly, signal: ending }),
        recipients,
      );
    });
    await rename(archive, file);
    await flushFolder(dirname(file));
    return summaryOf(contents);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
