import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startDatabaseProxy } from '../support/database-proxy.js';
import { startPostgres } from '../support/postgres.js';
import { spawnServer } from '../support/server-process.js';
import { startSmtp } from '../support/smtp.js';
import { installAudit } from './audit.js';

export const LEASE_MS = 3000;
export const KEPT_RELEASES = 10;
const NAMES = ['a', 'b', 'c'];
const START_TRIES = 60;

/** Three servers with every role on one PostgreSQL. Each has its own network to it, and its own clock. */
export async function startCluster({ directory, swarm, defer }) {
  const postgres = await startPostgres();
  defer(postgres.remove);
  const smtp = await startSmtp();
  defer(smtp.stop);
  const settings = {
    ...smtp.env,
    SHIPONCE_DATA_DIR: join(directory, 'data'),
    SHIPONCE_RUNTIME: swarm ? 'swarm' : 'process',
    SHIPONCE_HEARTBEAT_SECONDS: '0.5',
    SHIPONCE_LEASE_SECONDS: String(LEASE_MS / 1000),
    // Shorter than the faults, so that it is not what keeps an instance for a gateway that is cut off.
    SHIPONCE_DRAIN_SECONDS: '0.5',
    SHIPONCE_KEEP_RELEASES: String(KEPT_RELEASES),
    SHIPONCE_PARALLEL_BUILDS: '16',
    SHIPONCE_ACCOUNT_PARALLEL_BUILDS: '16',
    SHIPONCE_ACCOUNT_REQUESTS_PER_MINUTE: 'none',
    SHIPONCE_GATEWAY_WORKERS: '1',
    SHIPONCE_LOG_LEVEL: 'warn',
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'skewed-clock.cjs'))}`,
  };

  async function addMember(name) {
    const network = await startDatabaseProxy(`${postgres.url}?application_name=${name}`);
    defer(network.stop);
    const clock = join(directory, `${name}.clock`);
    const env = { ...settings, SHIPONCE_INSTANCE: name, SHIPONCE_DATABASE_URL: network.url, CLOCK_OFFSET_FILE: clock };
    const member = {
      name,
      network,
      /** Unset while it is dead. */
      server: undefined,
      output: '',
      skew: (ms) => writeFileSync(clock, String(ms)),
      /** Tries again as a service manager would, since a server does not start while the database is away. */
      async start() {
        for (let tries = 1; !member.server; tries++) {
          member.server = await spawnServer(env).catch((error) => {
            if (tries === START_TRIES) throw error;
            return delay(250);
          });
        }
      },
      async stop(signal = 'SIGTERM') {
        const { server } = member;
        member.server = undefined;
        await server?.stop(signal);
        member.output += server?.output() ?? '';
      },
    };
    member.skew(0);
    return member;
  }

  const members = await Promise.all(NAMES.map(addMember));
  for (const member of members) defer(member.stop);
  await Promise.all(members.map((member) => member.start()));
  await installAudit(postgres.url);
  return { postgres, smtp, members };
}
