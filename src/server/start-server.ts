import { rename, writeFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import { type LocalLogin, localLoginPath } from '../config/local-login.js';
import { ownAddress } from '../config/loopback.js';
import type { KeeperDeps } from '../data/postgres/keeper.js';
import { lockInstance } from '../database/instance-lock.js';
import { publishingSettings } from '../deploy/publishing-settings.js';
import { createAccounts } from '../identity/accounts.js';
import { enqueueNotifications } from '../notifications/outbox.js';
import { isHealthy } from '../releases/condition.js';
import { chooseRuntime, type RuntimeChoice } from '../runtimes/choose.js';
import { openBlobStore } from '../sources/blob-store.js';
import { createSources } from '../sources/create-sources.js';
import { openInstallation } from './installation.js';
import { Parts } from './parts.js';

export interface Server {
  /** Set if this process has the `api` role. */
  login?: LocalLogin;
  runtime?: string;
  stop(): Promise<void>;
}

/** The composition root: starts this process's roles, loading only the code that they need. */
export async function startServer(config: Config, logger: Logger): Promise<Server> {
  const parts = new Parts(logger);
  try {
    return { ...(await startRoles(config, logger, parts)), stop: () => parts.stop() };
  } catch (error) {
    await parts.stop();
    throw error;
  }
}

async function startRoles(config: Config, logger: Logger, parts: Parts): Promise<Omit<Server, 'stop'>> {
  const has = (role: Config['roles'][number]) => config.roles.includes(role);
  parts.add({ stop: lockInstance(config.dataDir, config.instance) });
  const { database, keyring, adminToken, installationId, dataDirId } = await openInstallation(config);
  parts.add({ stop: database.close });

  const id = `${dataDirId}/${config.instance}`;
  const base = { config, logger, database, keyring };
  const accounts = await createAccounts({ ...base, adminToken });
  const blobs = await openBlobStore(config);
  const sources = createSources({
    ...base,
    blobs,
    storageLimitOf: async (account) => (await accounts.limitsOf(account)).storageBytes,
  });
  const running =
    (has('api') || has('orchestrator')) && (await startRuntime({ ...base, installationId, dataDirId }, parts));
  const publishing: Publishing = {
    database,
    keyring,
    ...publishingSettings(config),
    limitsOf: accounts.limitsOf,
    isHealthy,
    onFinal: enqueueNotifications(base),
  };

  // The gateway is up before the orchestrator, so that nothing succeeds unserved. It also stops before it, so that the
  // orchestrator can tell whether any gateway is left.
  const orchestrating = parts.add(new Parts(logger));
  let gateway: Awaited<ReturnType<typeof import('../gateway/start-gateway.js').startGateway>> | undefined;
  if (has('gateway')) {
    const { createCertificates } = await import('../certificates/certificates.js');
    const { startGateway } = await import('../gateway/start-gateway.js');
    const certificates = parts.add(await createCertificates(base));
    gateway = parts.add(await startGateway({ ...base, id, reader: sources, certificates }));
  }

  let login: LocalLogin | undefined;
  if (has('api') || config.metricsPort !== undefined) {
    const { apiApp, listen, monitoringApp } = await import('../api/start-api.js');
    const deps = { ...base, accounts, gateway };
    if (config.metricsPort !== undefined)
      parts.add(await listen(await monitoringApp(deps), config.apiHost, config.metricsPort));
    if (has('api') && running) {
      const app = await apiApp({ ...deps, publishing, sources, ...running });
      // The CLI may be started the moment that /healthz answers.
      login = await saveLocalLogin(config, adminToken);
      parts.add(await listen(app, config.apiHost, config.apiPort));
    }
  }

  if (has('orchestrator') && running) {
    const { startOrchestrator } = await import('./start-orchestrator.js');
    const { startNotifier } = await import('../notifications/notifier.js');
    const { startRenewal } = await import('../certificates/renewal.js');
    orchestrating.add(startNotifier(base));
    orchestrating.add(startRenewal(base));
    if (config.backupS3Url) {
      const { startBackups } = await import('../backup/schedule.js');
      orchestrating.add(startBackups({ ...base, installationId }));
    }
    orchestrating.add(await startOrchestrator({ ...base, publishing, sources, ...running, owner: id }));
  }
  return { login, runtime: running ? running.runtime.name : undefined };
}

/** The runtime, which gives apps their databases' credentials, and those databases. */
async function startRuntime(deps: RuntimeChoice & Omit<KeeperDeps, 'runtime'>, parts: Parts) {
  const { createAppDatabases } = await import('../data/postgres/app-databases.js');
  const { withDatabases } = await import('../data/postgres/binding.js');
  const { withServiceEnv } = await import('../data/service-env.js');
  const runtime = await chooseRuntime(deps);
  const databases = createAppDatabases({ ...deps, runtime });
  parts.add({ stop: () => databases.close() });
  return { runtime: withDatabases(withServiceEnv(runtime, deps.keyring), databases), databases };
}

async function saveLocalLogin({ apiHost, apiPort, dataDir, instance }: Config, token: string): Promise<LocalLogin> {
  const login = { url: `http://${ownAddress(apiHost, apiPort)}`, token };
  const path = localLoginPath(dataDir);
  await writeFile(`${path}.${instance}`, JSON.stringify(login), { mode: 0o600 });
  await rename(`${path}.${instance}`, path);
  return login;
}
