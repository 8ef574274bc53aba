// biome-ignore-all lint/suspicious/noTemplateCurlyInString: compose files have variables of their own
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { newAccount } from '../support/accounts.js';
import { folder } from '../support/folders.js';
import { visit } from '../support/visit.js';
import { ALLOWED, BASE, DOCKER, engineServer, SWARM } from './engine.js';

const RUNTIME = process.env.SHIPONCE_REGISTRY ? SWARM : DOCKER;
const sh = (script, env = {}) => execa('bash', ['-euc', script], { env, cwd: folder() });

/** An image of programs of this machine, with their libraries. `fill` is run in its top folder. */
const imageOf = (name, programs, fill, changes) =>
  sh(
    `set -- ${programs}
    for program; do cp -L --parents -t . $program $(ldd $program | grep -o '/[^ ]*'); done
    mkdir -p bin etc data; mkdir -p tmp; chmod 1777 tmp; ${fill}
    tar -c . | docker import ${changes.map((change) => `-c '${change}'`).join(' ')} - ${name}`,
  );

// It is laid out as the official image is, and its entrypoint likewise gives up root. Debian 12 has no Valkey,
// so there it holds Redis, whose `redis-check-rdb` is the server under another name.
const valkeyImage = () =>
  imageOf(
    'valkey/valkey:8',
    '$(command -v valkey-server || command -v redis-check-rdb) $(command -v valkey-cli || command -v redis-cli) /usr/bin/setpriv',
    `cp /bin/busybox bin/; chroot . /bin/busybox --install -s /bin; rm -f bin/setpriv
    for name in valkey-server valkey-cli setpriv; do ln -s $1 bin/$name; shift; done
    printf '#!/bin/sh\\nchown -R 999 /data\\ncase $1 in -*) set -- valkey-server "$@";; esac\\nexec /bin/setpriv --reuid=999 --regid=999 --clear-groups "$@"\\n' >bin/docker-entrypoint.sh
    chmod +x bin/docker-entrypoint.sh`,
    ['ENTRYPOINT ["docker-entrypoint.sh"]', 'CMD ["valkey-server"]', 'WORKDIR /data', 'VOLUME /data', 'EXPOSE 6379'],
  );

/** Counts visits in Valkey. With `migrate` it leaves a mark there and ends. */
const APP = `
const { hostname, port, password } = new URL(process.env.REDIS_URL);
const ask = (command) => new Promise((resolve, reject) => {
  const socket = require('net').connect(port, hostname).on('error', reject);
  socket.write((password ? 'AUTH ' + password + '\\r\\n' : '') + command + '\\r\\nQUIT\\r\\n');
  require('stream/consumers').text(socket).then((text) => resolve(text.trim().split('\\r\\n').at(-2).replace(':', '')), reject);
});
const read = (path) => require('fs').readFileSync(path, 'utf8');
const answers = {
  '/count': () => ask('INCR visits'),
  '/migrated': () => ask('GET migrated'),
  '/files': () => [read('/conf/greeting'), require('fs').readdirSync('/conf'), read('/shared/note')].join(' '),
  '/self': () => fetch('http://web:8000/flavour').then((response) => response.text()),
  '/flavour': () => process.env.FLAVOUR,
};
console.log('Using', process.env.REDIS_URL);
process.on('SIGTERM', process.exit);
if (process.argv[2] === 'migrate') {
  require('fs').writeFileSync('/out/note', 'noted');
  ask('INCR migrated');
} else require('http').createServer(async (request, response) => response.end(await answers[request.url]?.())).listen(process.env.PORT);`;

const FILES = {
  'app/app.js': APP,
  'app/Dockerfile': `FROM ${BASE} AS app\nARG FLAVOUR\nENV FLAVOUR=$FLAVOUR\nCOPY . /app\nCOPY app.js /conf/hidden\nVOLUME /conf\nENTRYPOINT ["node", "/app/app.js"]\nFROM app\nRUN false`,
  'conf/greeting': 'hello',
  'compose.yaml': `
x-app: &app
  build: { context: app, target: app, args: { FLAVOUR: mint } }
  environment:
    REDIS_URL: redis://:\${CACHE_PASSWORD:?}@cache:6379
services:
  web:
    <<: *app
    ports: ["80:8000"]
    volumes: [./conf:/conf:ro, shared:/shared]
    depends_on:
      migrate: { condition: service_completed_successfully }
  migrate:
    <<: *app
    command: migrate
    volumes: [shared:/out]
    depends_on:
      cache: { condition: service_healthy }
  cache:
    image: valkey/valkey:8
    command: --appendonly yes --requirepass \${CACHE_PASSWORD}
    ports: ["6379:6379"]
    volumes: [cache:/data]
    healthcheck:
      test: valkey-cli -a \${CACHE_PASSWORD} set checked 1 | grep OK
      interval: 1s
volumes: { cache: , shared: }`,
};

function rowsOf(server, query) {
  const database = new Sqlite(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'), { readonly: true });
  onTestFinished(() => void database.close());
  return database.prepare(query).all();
}
const instanceOf = (server, service) => rowsOf(server, `select name from instances where service = '${service}'`);
const textAt = async ({ url }, path) => (await visit(url, path)).text;

async function published(caller, project, source) {
  const { body } = await caller.api('POST', `/v1/projects/${project}/publish`, { source });
  return caller.finished(body.deployment.id);
}

test('a compose file with a web app, a migration and Valkey goes live as it is, and its store runs on', async () => {
  await valkeyImage();
  const server = await engineServer(RUNTIME);
  await server.api('PATCH', '/v1/projects/shop/env', { CACHE_PASSWORD: 'very-secret' });
  const first = await server.deploy('shop', FILES);
  expect(first.error).toBeNull();
  const paths = ['/count', '/migrated', '/files', '/self'];
  expect(await Promise.all(paths.map((path) => textAt(first, path)))).toEqual([
    '1',
    '1',
    'hello greeting noted',
    'mint',
  ]);
  expect(JSON.stringify(rowsOf(server, 'select spec from services'))).not.toContain('very-secret');
  const cache = instanceOf(server, 'cache');

  await server.api('PATCH', '/v1/projects/shop/env', { OTHER: 'value' });
  const second = await server.deploy('shop', { ...FILES, 'conf/greeting': 'welcome' });
  expect(second.error).toBeNull();
  expect(await Promise.all(paths.map((path) => textAt(first, path)))).toEqual([
    '2',
    '2',
    'welcome greeting noted',
    'mint',
  ]);
  expect(instanceOf(server, 'cache')).toEqual(cache);
}, 240_000);

test("an add-on has a password, and a copy of its running server's data opens in a preview", async () => {
  await valkeyImage();
  const server = await engineServer(RUNTIME);
  const files = {
    'app.js': APP,
    Dockerfile: `FROM ${BASE}\nCOPY app.js /\nCMD ["node", "/app.js"]`,
    'shiponce.json': '{ "valkey": true }',
  };
  const live = await server.deploy('shop', files);
  expect(live.error).toBeNull();
  expect(await textAt(live, '/count')).toBe('1');
  const logs = await server.api('GET', '/v1/projects/shop/logs?service=web');
  expect(JSON.stringify(logs.body)).toContain('redis://default:[masked]@valkey:6379');

  const { body } = await server.api('POST', '/v1/projects/shop/previews', {
    source: { files },
    label: 'copy',
    copyData: true,
  });
  const preview = await server.finished(body.deployment.id);
  expect(preview.error).toBeNull();
  expect([await textAt(preview, '/count'), await textAt(preview, '/count'), await textAt(live, '/count')]).toEqual([
    '2',
    '3',
    '2',
  ]);
}, 240_000);

/** An image that has busybox's web server and no shell. */
const pageImage = (name, text) =>
  imageOf(name, '', `cp /bin/busybox bin/; echo -n ${text} >data/index.html`, [
    'CMD ["/bin/busybox", "httpd", "-f", "-p", "8080", "-h", "/data"]',
    'EXPOSE 8080',
  ]);

test('an image with no shell has a release and a start command', async () => {
  await pageImage('local/bare:1', 'bare');
  const server = await engineServer(RUNTIME);
  const settings = {
    image: 'local/bare:1',
    release: 'busybox test -f /data/index.html',
    start: 'busybox httpd -f -p $PORT -h "/data"',
  };
  const live = await server.deploy('bare', { 'shiponce.json': JSON.stringify(settings) });
  expect(live.error).toBeNull();
  expect(await textAt(live, '/')).toBe('bare');
}, 240_000);

/** A registry in the engine's own network namespace, which lets in `ada` with the password `letmein`. */
async function privateRegistry() {
  const [directory, host] = [folder(), '127.0.0.1:5123'];
  writeFileSync(join(directory, 'users'), 'ada:$2y$05$abcdefghijklmnopqrstuuKwWV7ESJpzKzf9FQg57dBvMuv92X9HS\n');
  const settings = {
    version: 0.1,
    storage: { filesystem: { rootdirectory: directory } },
    http: { addr: host },
    auth: { htpasswd: { realm: 'test', path: join(directory, 'users') } },
  };
  writeFileSync(join(directory, 'registry.yml'), JSON.stringify(settings));
  const registry = spawn('docker-registry', ['serve', join(directory, 'registry.yml')], { stdio: 'ignore' });
  onTestFinished(() => void registry.kill());
  await expect.poll(async () => (await fetch(`http://${host}/v2/`)).status, { timeout: 30_000 }).toBe(401);
  const name = `${host}/ada/page:latest`;
  async function push(text) {
    await pageImage(name, text);
    await sh(`docker login -u ada -p letmein ${host}; docker push ${name}; docker rmi ${name}`, {
      DOCKER_CONFIG: directory,
    });
  }
  return { host, name, push };
}

test("a private image follows its tag, is rolled back exactly, and is its account's alone", async () => {
  const { host, name, push } = await privateRegistry();
  const server = await engineServer({ ...RUNTIME, SHIPONCE_TENANT_ALLOW: `${ALLOWED},127.0.0.1` });
  const [ada, bob] = [await newAccount(server, 'ada'), await newAccount(server, 'bob')];
  await push('one');
  await ada.api('POST', '/v1/registries', { registry: host, username: 'ada', password: 'letmein' });
  expect(
    JSON.stringify([(await ada.api('GET', '/v1/registries')).body, rowsOf(server, 'select * from registry_logins')]),
  ).not.toContain('letmein');

  const first = await published(ada, 'page', { image: name });
  expect(first.error).toBeNull();
  const instance = instanceOf(server, 'web');
  expect((await published(ada, 'page', { image: name })).id).not.toBe(first.id);
  expect(instanceOf(server, 'web')).toEqual(instance);

  for (const other of [bob, server]) {
    for (const source of [{ image: name }, { files: { Dockerfile: `FROM ${name}` } }])
      expect((await published(other, 'other', source)).error?.code).toBe('image_unavailable');
  }

  await push('two');
  expect(await textAt(await published(ada, 'page', { image: name }), '/')).toBe('two');
  const { body } = await ada.api('POST', '/v1/projects/page/rollback', { deploymentId: first.id });
  expect(await textAt(await ada.finished(body.deployment.id), '/')).toBe('one');
}, 240_000);
