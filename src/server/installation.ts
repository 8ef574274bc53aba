import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import type { Config } from '../config/config.js';
import { databaseLocation, dataFiles } from '../config/data-files.js';
import { newId } from '../database/ids.js';
import { settle } from '../database/meta.js';
import { openDatabase } from '../database/open.js';
import { ShiponceError } from '../errors/error.js';
import { isDatabaseKey } from '../secrets/check-key.js';
import { Keyring } from '../secrets/keyring.js';

const newSecret = () => randomBytes(32).toString('base64url');

/** Opens the data folder and the database, making what a first start needs. The caller closes the database. */
export async function openInstallation(config: Config) {
  const files = dataFiles(config.dataDir);
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
  const dataDirId = await readOrCreate(files.folderId, newId('f'));
  const adminToken = config.adminToken ?? (await readOrCreate(files.adminToken, `admin_${newSecret()}`));
  const keyring = new Keyring(config.secretKey ?? (await readOrCreate(files.secretKey, newSecret())));

  const database = await openDatabase(databaseLocation(config), config);
  try {
    if (!(await isDatabaseKey(database, keyring))) {
      throw new ShiponceError(
        'cannot_start',
        `The secret key in ${config.secretKey ? 'SHIPONCE_SECRET_KEY' : files.secretKey} is not the one that this database was set up with, so its secrets cannot be read. Copy secret.key from the first server's data folder, or set SHIPONCE_SECRET_KEY to its contents.`,
      );
    }
    return {
      database,
      keyring,
      dataDirId,
      adminToken,
      installationId: await settle(database, 'installation', newId('i')),
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** Of simultaneous first starts, one writes the file and all read the same whole value. */
async function readOrCreate(path: string, value: string): Promise<string> {
  if (!existsSync(path)) {
    const draft = `${path}.${newId('')}`;
    await writeFile(draft, `${value}\n`, { mode: 0o600, flush: true });
    await link(draft, path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    await rm(draft);
  }
  return (await readFile(path, 'utf8')).trim();
}
