import { KeyObject, randomInt, webcrypto } from 'node:crypto';
import { createServer, isIP } from 'node:net';
import type { Config } from '../../config/config.js';
import type { Database } from '../../database/database.js';
import { settle } from '../../database/meta.js';
import type { ClusterLaunch } from '../../runtimes/postgres-host.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { Keyring } from '../../secrets/keyring.js';
import type { Cluster } from './cluster.js';

const HOST_KEY = 'app cluster host';

/**
 * Makes the cluster if its folder has none, and becomes its server. A first start that is cut short leaves only a
 * draft. The settings are arguments, so that those of this version always hold.
 */
const SCRIPT = `set -e
umask 077
cd "$CLUSTER"
if [ ! -d data ]; then
  rm -rf draft
  printf %s "$PASSWORD" >password
  (cd / && initdb -D "$CLUSTER/draft" -U postgres --pwfile="$CLUSTER/password" -A scram-sha-256 -E UTF8 --locale="$LOCALE" >/dev/null)
  rm password
  mv draft data
fi
printf %s "$TLS_KEY" >data/server.key
printf %s "$TLS_CERTIFICATE" >data/server.crt
echo 'host all all all scram-sha-256' >data/pg_hba.conf
unset PASSWORD TLS_KEY TLS_CERTIFICATE
cd /
exec postgres -D "$CLUSTER/data" -p "$PORT" -c listen_addresses="$LISTEN" -c unix_socket_directories= -c ssl=on \\
  -c password_encryption=scram-sha-256 -c timezone=UTC -c max_connections="$CONNECTIONS" -c shared_buffers=64MB \\
  -c superuser_reserved_connections=20 -c temp_file_limit=2GB -c max_wal_size=512MB -c autovacuum_naptime=5min \\
  -c log_min_messages=fatal -c log_min_error_statement=panic -c log_checkpoints=off`;

interface Deps {
  config: Config;
  database: Database;
  keyring: Keyring;
  runtime: Runtime;
}

/** Undefined if Shiponce has never needed a cluster of its own. */
export async function ownClusterHost({ db }: Database): Promise<string | undefined> {
  return (await db.selectFrom('meta').select('value').where('key', '=', HOST_KEY).executeTakeFirst())?.value;
}

/** The cluster that Shiponce runs itself, and how to launch it unless that is another server's to do. */
export async function ownCluster({
  config,
  database,
  keyring,
  runtime,
}: Deps): Promise<{ cluster: Cluster; launch?: ClusterLaunch }> {
  const { postgres: host } = runtime;
  const earlier = await ownClusterHost(database);
  const place = await host.place(earlier ?? (await settle(database, HOST_KEY, (await host.place()).host)));
  if (earlier && earlier !== place.host)
    await database.db.updateTable('meta').set({ value: place.host }).where('key', '=', HOST_KEY).execute();

  // Running apps hold the port, so it is chosen once. A backup that is restored to another folder must not find this cluster.
  const portKey = `app cluster port ${runtime.name === 'process' ? runtime.scope : 'in containers'}`;
  const port = config.appDatabasePort ?? Number(await kept(database, portKey, freePort));
  const sealed = await kept(database, `app cluster tls ${place.appHost}`, async () =>
    keyring.seal(JSON.stringify(await selfSigned(place.appHost))),
  );
  const { key, certificate } = JSON.parse(keyring.open(sealed));
  const password = keyring.digest(['app cluster']);
  const admin = { user: 'postgres', password, database: 'postgres' };
  const env = {
    PASSWORD: password,
    TLS_KEY: key,
    TLS_CERTIFICATE: certificate,
    PORT: String(port),
    LISTEN: place.listen,
    CONNECTIONS: String(Math.max(500, config.appDatabaseConnections * 10)),
  };
  return {
    cluster: { host: place.host, appHost: place.appHost, port, admin, parameters: {}, certificate },
    launch: place.isElsewhere ? undefined : { script: SCRIPT, env, port },
  };
}

async function kept(database: Database, key: string, make: () => Promise<string>): Promise<string> {
  const row = await database.db.selectFrom('meta').select('value').where('key', '=', key).executeTakeFirst();
  return row?.value ?? settle(database, key, await make());
}

/** Below the ports of outgoing connections, and of Swarm's published ones. */
async function freePort(): Promise<string> {
  for (;;) {
    const port = randomInt(10_300, 11_200);
    const isFree = await new Promise((resolve) => {
      const server = createServer().once('error', () => resolve(false));
      server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (isFree) return String(port);
  }
}

/** `localhost` is the name that node-postgres checks when it is given an address. */
async function selfSigned(host: string) {
  const x509 = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const names = [...new Set([host, 'localhost'])].map((value) => ({
    type: isIP(value) ? ('ip' as const) : ('dns' as const),
    value,
  }));
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    {
      name: 'CN=Shiponce databases',
      notBefore: new Date('2020-01-01'),
      notAfter: new Date('2120-01-01'),
      keys,
      signingAlgorithm: algorithm,
      extensions: [new x509.SubjectAlternativeNameExtension(names), new x509.BasicConstraintsExtension(false)],
    },
    webcrypto as Parameters<typeof x509.X509CertificateGenerator.createSelfSigned>[1],
  );
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { key, certificate: `${certificate.toString('pem')}\n` };
}
