import { z } from 'zod';
import { ShiponceError } from '../errors/error.js';
import { accountSettings } from './accounts.js';
import { appDatabaseSettings } from './app-databases.js';
import { certificateSettings } from './certificates.js';
import { coreSettings } from './core.js';
import { dataDirOf } from './data-dir.js';
import { gatewaySettings } from './gateway.js';
import { notificationSettings } from './notifications.js';
import { runtimeSettings } from './runtime.js';
import { snapshotSettings } from './snapshots.js';
import { storageSettings } from './storage.js';

/** The server's settings. `docs/settings.md` is generated from it. */
export const configSchema = z.object({
  ...coreSettings,
  ...gatewaySettings,
  ...certificateSettings,
  ...runtimeSettings,
  ...appDatabaseSettings,
  ...storageSettings,
  ...snapshotSettings,
  ...accountSettings,
  ...notificationSettings,
});

export type Config = z.infer<typeof configSchema>;

/** `leaseSeconds` is read from `SHIPONCE_LEASE_SECONDS`. */
export const variableOf = (key: string) => `SHIPONCE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

export function readConfig(env: NodeJS.ProcessEnv): Config {
  const given = Object.keys(configSchema.shape).map((key) => [key, env[variableOf(key)]?.trim() || undefined]);
  const parsed = configSchema.safeParse({ ...Object.fromEntries(given), dataDir: dataDirOf(env) });
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${variableOf(String(issue.path[0]))}: ${issue.message}`);
    throw new ShiponceError('cannot_start', `Correct these settings and start again:\n${faults.join('\n')}`);
  }
  if (parsed.data.heartbeatSeconds >= parsed.data.leaseSeconds) {
    throw new ShiponceError(
      'cannot_start',
      'SHIPONCE_HEARTBEAT_SECONDS must be below SHIPONCE_LEASE_SECONDS, or living builds lose their claims. Use a third of the lease or less.',
    );
  }
  return parsed.data;
}
