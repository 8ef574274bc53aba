import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { execa } from 'execa';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../src/clients/sdk/index.js';
import { ask, databaseApp, NOTES, sqlIn } from '../postgres/app.js';
import { BASE, DOCKER, docker, engineServer, SWARM } from './engine.js';

const IMAGE = 'local/postgres:test';
const [version] = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];

/** Debian's PostgreSQL, with what the official image's Dockerfile gives: its programs on PATH, and a user `postgres`. */
const MAKE_IMAGE = `set -e
root=$(mktemp -d); trap 'rm -rf $root' EXIT; chmod 755 $root; cd $root
mkdir -p bin etc; mkdir -m 1777 tmp
cp /bin/busybox bin/; chroot . /bin/busybox --install -s /bin
echo 'postgres:x:999:999::/:/bin/sh' >etc/passwd; echo 'postgres:x:999:' >etc/group
home=/usr/lib/postgresql/${version}
programs="$home/bin/postgres $home/bin/initdb $home/bin/pg_dump $home/bin/pg_restore $home/lib/plpgsql.so $home/lib/dict_snowball.so"
cp -L --parents -t . $programs $(ldd $programs | grep -o '/[^ :]*' | grep -v ^$home | sort -u)
cp -r --parents -t . /usr/share/postgresql/${version} /usr/lib/locale/C.utf8 /usr/share/zoneinfo/UTC /usr/share/zoneinfo/Etc
tar -c . | docker import -c "ENV PATH=/bin:$home/bin" - ${IMAGE}`;

describe.skipIf(!BASE || !version)('databases in containers', () => {
  beforeAll(() => execa('sh', ['-c', MAKE_IMAGE]));

  for (const settings of [DOCKER, ...(process.env.SHIPONCE_REGISTRY ? [SWARM] : [])]) {
    test(`on ${settings.SHIPONCE_RUNTIME}, a tenant's app reaches the cluster and no other port of its host`, async () => {
      const server = await engineServer({ ...settings, SHIPONCE_POSTGRES_IMAGE: IMAGE });
      const cluster = () => docker('ps', '-aq', ...server.filter, '--filter', 'name=shiponce-postgres');
      onTestFinished(async () => void (await execa('docker', ['rm', '-f', ...(await cluster())], { reject: false })));
      const { account } = (await server.api('POST', '/v1/accounts', { name: 'tenant' })).body;
      const { secret: token } = (await server.api('POST', `/v1/accounts/${account.id}/tokens`, { name: 'all' })).body;
      const tenant = createClient({ url: server.url, token });
      const publish = async (migration) => {
        const files = databaseApp(migration, { replicas: settings === SWARM ? 2 : undefined });
        return (await tenant.publish('app', { source: { files } })).deployment;
      };
      expect(await cluster()).toEqual([]);
      const { url, error } = await publish(NOTES);
      expect(error).toBeNull();
      for (const body of ['one', 'two'])
        expect(await sqlIn(url, `insert into notes (body) values ('${body}')`)).toEqual([]);

      const host = await ask(url, { env: 'PGHOST' });
      const neighbour = createServer((socket) => socket.destroy()).listen(0, host);
      onTestFinished(() => void neighbour.close());
      await once(neighbour, 'listening');
      expect(await ask(url, { host, port: neighbour.address().port })).toBe(false);

      expect((await publish('drop table notes')).error).toMatchObject({
        code: 'data_loss_refused',
        message: expect.stringContaining('2 rows'),
      });
      const [id] = await cluster();
      const serversHost = settings === SWARM ? host : '127.0.0.1';
      const { stdout: archive } = await execa(
        'docker',
        [
          'exec',
          id,
          'pg_dump',
          '--format=custom',
          (await ask(url, { env: 'DATABASE_URL' })).replace(host, serversHost),
        ],
        { encoding: 'buffer', stripFinalNewline: false },
      );
      expect(await tenant.database.upload('app', Buffer.from(archive))).toMatchObject({ tables: 1 });

      await server.stop();
      expect(await cluster()).toEqual([id]);
      await docker('rm', '-f', id);
      const again = await engineServer(server.env);
      await expect.poll(() => sqlIn(url, 'select count(*) from notes'), { timeout: 60_000 }).toEqual([{ count: '2' }]);
      await createClient({ url: again.url, token }).delete('app', { deleteVolume: true });
      await expect.poll(cluster, { timeout: 30_000 }).toEqual([]);
    }, 240_000);
  }
});
