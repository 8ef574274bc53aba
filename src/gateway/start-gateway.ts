import type { Logger } from 'pino';
import type { Certificates } from '../certificates/certificates.js';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import type { SourceReader } from '../sources/sources.js';
import { startActivity } from './activity.js';
import { startPresence } from './presence.js';
import type { GatewayStats } from './protocol.js';
import { Fleet } from './workers/fleet.js';

interface Deps {
  id: string;
  config: Config;
  database: Database;
  keyring: Keyring;
  reader: SourceReader;
  certificates: Certificates;
  logger: Logger;
}

export interface Gateway {
  /** Finishes requests in flight, for `drainSeconds` at most. */
  stop(): Promise<void>;
  stats(): GatewayStats;
  /** False while it may be serving old routes and a balancer should prefer the other gateways. */
  isHealthy(): boolean;
}

/** Resolves once the routes are loaded and it listens. Visitors are served by workers, off this thread. */
export async function startGateway({
  id,
  config,
  database,
  keyring,
  reader,
  certificates,
  logger,
}: Deps): Promise<Gateway> {
  const activity = startActivity({ database, keyring, logger });
  const fleet: Fleet = new Fleet(
    {
      manifest: (accountId, digest) => reader.manifest(accountId, digest),
      localPath: (accountId, hash) => reader.localPath(accountId, hash),
      certificate: (host, routed) => certificates.find(host, { routed }),
      challenge: (host, token) => certificates.challenge(host, token),
      wake: activity.wake,
      keepAwake: activity.keepAwake,
      suspect: activity.suspect,
      isHealthy: async () => presence.isHealthy(),
      warn: (message, cause) => logger.warn({ cause }, message),
    },
    { config, database, logger, onAnswered: activity.answered, onProgress: () => presence.acknowledge() },
  );
  const presence = await startPresence({ id, database, logger, state: () => fleet.state() });
  const unwatch = certificates.onChange(() => fleet.forgetCertificates());

  async function stop() {
    unwatch();
    await fleet.stop();
    await Promise.all([activity.stop(), presence.stop()]);
  }

  try {
    await fleet.start();
  } catch (error) {
    await stop();
    if (!/^(listen|getaddrinfo) /.test(messageOf(error))) throw error;
    throw new ShiponceError(
      'cannot_start',
      `The gateway cannot listen (${messageOf(error)}). Stop what uses the port, or change SHIPONCE_GATEWAY_HOST, SHIPONCE_GATEWAY_PORT or SHIPONCE_HTTPS_PORT.`,
    );
  }
  return { stop, stats: () => fleet.stats(), isHealthy: presence.isHealthy };
}
