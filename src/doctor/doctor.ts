import { setTimeout as delay } from 'node:timers/promises';
import { installationIdOf, openExistingDatabase } from '../backup/existing.js';
import { type Config, readConfig } from '../config/config.js';
import type { Database } from '../database/database.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { checkAppDatabases } from './app-databases.js';
import { checkCertificates } from './certificates.js';
import { type Finding, fail, skip } from './finding.js';
import { checkDns, checkEmail } from './network.js';
import { checkPorts } from './ports.js';
import { checkRuntime } from './runtime.js';
import { checkSettings } from './settings.js';
import { checkBlobStore, checkDatabase, checkDataFolder, checkDisk, checkKey, makeScratch } from './storage.js';

const CHECK_MS = 30_000;

export type Check = Finding & { name: string };

/** Tries everything that a server with these settings needs. On a new machine it leaves the data folder as it was. */
export async function diagnose(env: NodeJS.ProcessEnv): Promise<Check[]> {
  const settings = await run('settings', 'Correct them.', () => checkSettings(env));
  if (settings.status === 'fail') return [settings];
  const config = readConfig(env);

  let scratch: Awaited<ReturnType<typeof makeScratch>> | undefined;
  let database: Database | undefined;
  let installationId: string | undefined;
  try {
    const folder = await run('data folder', "Run this as the server's user, or change SHIPONCE_DATA_DIR.", async () => {
      scratch = await makeScratch(config.dataDir);
      return checkDataFolder(config);
    });
    const stored = await run('database', databaseAdvice(config), async () => {
      database = await openExistingDatabase(config);
      installationId = database && (await installationIdOf(database));
      return checkDatabase(database);
    });
    // What a first start would make is made in the scratch folder, so that a restore still finds an empty one.
    const trial = scratch && (installationId ? config : { ...config, dataDir: scratch.path });
    const inFolder = (check: (config: Config) => Promise<Finding>) => () =>
      trial ? check(trial) : skip('It needs the data folder.');

    const rest = await Promise.all([
      run('disk', 'Check the data folder.', inFolder(checkDisk)),
      run('secret key', 'Check the file and its owner.', () =>
        stored.status === 'fail'
          ? skip('It needs the database.')
          : checkKey(config, installationId ? database : undefined),
      ),
      run('blob store', blobAdvice(config), inFolder(checkBlobStore)),
      run(
        'runtime',
        'See docs/security.md.',
        inFolder((trial) => checkRuntime(trial, installationId)),
      ),
      run(
        'app databases',
        'Check SHIPONCE_APP_DATABASE_URL, and see docs/database.md.',
        inFolder((trial) => checkAppDatabases(trial, installationId)),
      ),
      run('ports', 'Check the host and port settings.', () => checkPorts(config)),
      run('dns', "Check the domain's name servers.", () => checkDns(config)),
      run('certificates', 'See docs/domains.md.', () => checkCertificates(config, database)),
      run('email', 'Check the host, port and login in SHIPONCE_SMTP_URL.', () => checkEmail(config)),
    ]);
    return [settings, folder, stored, ...rest];
  } finally {
    await database?.close();
    await scratch?.remove();
  }
}

/** The product's own errors name the next step, and others get the advice. */
async function run(name: string, advice: string, check: () => Finding | Promise<Finding>): Promise<Check> {
  const late = delay(CHECK_MS, fail(`No answer within ${CHECK_MS / 1000} s. ${advice}`), { ref: false });
  try {
    return { name, ...(await Promise.race([check(), late])) };
  } catch (error) {
    const message = messageOf(error);
    return { name, ...fail(error instanceof ShiponceError ? message : `${message.replace(/\.$/, '')}. ${advice}`) };
  }
}

const databaseAdvice = ({ databaseUrl }: Config) =>
  databaseUrl
    ? 'Check SHIPONCE_DATABASE_URL, and that PostgreSQL runs and lets this user create tables.'
    : "Check that the server's user owns shiponce.db. If the file is damaged, restore a backup.";

const blobAdvice = ({ s3Url }: Config) =>
  s3Url
    ? "Check the SHIPONCE_S3_* settings, and that the key may list, get, put and delete the bucket's objects."
    : "Check that the server's user owns blobs/ in the data folder.";
