// biome-ignore-all lint/suspicious/noTemplateCurlyInString: compose files have variables of their own
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sealed, unsealed } from '../../src/data/service-env.js';
import { splitWords } from '../../src/files/split-words.js';
import { LogFilter } from '../../src/logs/filter.js';
import { Variables } from '../../src/plan/formats/compose/variables.js';
import { asWords } from '../../src/runtimes/docker/without-shell.js';
import { peerVariables } from '../../src/runtimes/peers.js';
import { Keyring } from '../../src/secrets/keyring.js';
import { planned } from './sources.js';

const Dockerfile = 'FROM node\nCMD ["node", "server.js"]';
const seeded = { seed: 1, numRuns: 300 };
const keyring = new Keyring('key');
const web = { build: '.', ports: ['8080:3000'] };
/** JSON is YAML. */
const composed = (services, top = {}) => ({ Dockerfile, 'compose.yaml': { services, ...top } });
const byName = ({ services }) => Object.fromEntries(services.map((service) => [service.name, service]));
const typesOf = ({ services }) => services.map(({ name, type, port }) => [name, type, port].join(' ').trim());

const SHOP = `
x-app: &app
  build: { context: ./app, target: run, args: [FLAVOUR=plain, TAKEN] }
  env_file: [app.env]
  environment:
    DATABASE_URL: postgres://shop:\${DB_PASSWORD:?set it}@db/shop
    MODE: \${MODE:-fast}
    PRICE: $$5
    TAKEN:
    ABSENT:
services:
  shop_web:
    <<: *app
    container_name: shop
    command: serve --token "\${DB_PASSWORD}" 'two words'
    ports: ["127.0.0.1:9229:9229", "\${PORT:-80}:8000"]
    volumes: [uploads:/app/uploads, ./app/site.conf:/etc/site.conf:ro]
    restart: always
    depends_on:
      migrate: { condition: service_completed_successfully }
  migrate:
    <<: *app
    command: [migrate]
    depends_on:
      db: { condition: service_healthy }
  mailer:
    <<: *app
    entrypoint: [mail]
    volumes: [uploads:/files, ./logs:/logs]
  db:
    image: postgres:17
    ports: ["5432:5432"]
    environment: ["POSTGRES_PASSWORD=\${DB_PASSWORD}"]
    healthcheck: { test: pg_isready, interval: 1m30s }
    volumes: [data:/var/lib/postgresql/data]
  debug:
    image: busybox
    privileged: true
    profiles: [debug]
volumes: { data: , uploads: }
`;
const shop = (text = SHOP) => ({
  'compose.yaml': text,
  'app.env': "KEY=written-secret\nBOTH=${MODE:-slow}-$KEY\nRAW='$KEY'\nMODE=file",
  'app/Dockerfile': Dockerfile,
  'app/site.conf': 'x',
});
const env = { DB_PASSWORD: 'project-secret', TAKEN: 'taken' };

describe('a compose file', () => {
  test('is the plan', async () => {
    const plan = await planned(shop(), { env });
    expect(typesOf(plan)).toEqual(['shop-web web 8000', 'migrate job', 'mailer worker', 'db private 5432']);
    const { 'shop-web': site, mailer, db } = byName(plan);
    expect(site).toMatchObject({
      hosts: ['shop_web', 'shop-web', 'shop'],
      after: ['migrate'],
      recipe: { type: 'dockerfile', context: 'app', dockerfile: 'app/Dockerfile' },
      adaptation: { target: 'run', args: { FLAVOUR: 'plain', TAKEN: 'taken' }, added: [{ target: '/etc/site.conf' }] },
      omit: ['compose.yaml', 'app.env'],
      volumeNames: { '/app/uploads': 'uploads' },
    });
    expect(site.container).toEqual({
      command: ['serve', '--token', 'project-secret', 'two words'],
      env: {
        KEY: 'written-secret',
        BOTH: 'slow-written-secret',
        RAW: '$KEY',
        MODE: 'fast',
        PRICE: '$5',
        TAKEN: 'taken',
        DATABASE_URL: 'postgres://shop:project-secret@db/shop',
      },
    });
    expect(mailer.volumeNames).toEqual({ '/files': 'uploads', '/logs': './logs' });
    expect(db).toMatchObject({
      withoutProjectEnv: true,
      container: { check: { test: ['CMD-SHELL', 'pg_isready'], intervalMs: 90_000 } },
    });
    expect(plan.notes).toContain('  Ignored: restart.');
    expect(plan.warnings).toEqual([]);
    expect((await planned(shop(`\uFEFF${SHOP.replaceAll('\n', '\r\n')}`), { env })).services).toEqual(plan.services);
  });

  test('leaves no secret in the notes or in what a release stores, and gives a database only its own variables', async () => {
    const plan = await planned(shop(), { env });
    const stored = plan.services.map((service) => sealed(keyring, service));
    expect(JSON.stringify([stored, plan.notes, plan.warnings])).not.toMatch(/-secret/);
    expect(unsealed(keyring, { env, service: stored[3] }).env).toEqual({ POSTGRES_PASSWORD: 'project-secret' });
  });

  test('names the variables that it lacks', async () => {
    await expect(planned(shop(), { env: {} })).rejects.toThrow('compose.yaml needs DB_PASSWORD');
    const { warnings } = await planned(composed({ web: { ...web, command: '$A ${B:-$C} ${D-x} ${E:+$F}' } }));
    expect(warnings).toMatchObject([{ code: 'variable_not_set', message: expect.stringContaining('uses A, C,') }]);
  });

  test.each([
    [{ privileged: true }, 'web has privileged'],
    [{ network_mode: 'host', pid: 'host' }, 'pid, network_mode: host'],
    [{ cap_add: ['SYS_ADMIN'] }, 'cap_add: SYS_ADMIN'],
    [{ devices: ['/dev/example'] }, 'devices'],
    [{ volumes: ['/srv/engine.sock:/engine.sock'] }, "the engine's socket /srv/engine.sock"],
    [{ volumes: ['/srv/data:/data'] }, 'the host path /srv/data'],
    [{ volumes: ['./a/../../up:/data'] }, 'the host path ./a/../../up'],
    [{ volumes: ['~/x:/data', 'C:\\x:/more'] }, 'the host path ~/x, the host path C:\\x'],
    [{ volumes: ['bound:/data'] }, 'driver_opts of the volume bound'],
  ])('with %j is refused by name', async (more, reason) => {
    const files = composed({ web: { ...web, ...more } }, { volumes: { bound: { driver_opts: { device: '/srv' } } } });
    await expect(planned(files)).rejects.toMatchObject({
      code: 'compose_refused',
      message: expect.stringContaining(reason),
    });
  });

  test.each([
    [{ web: { ...web, depends_on: ['b'] }, b: { image: 'b', depends_on: ['web'] } }, 'in a circle among web, b'],
    [{ web: { ...web, depends_on: ['b'] } }, 'depends on b'],
    [{ web: { ...web, volumes: ['x:/x'] } }, 'the volume x'],
    [{ web: { ...web, volumes: ['./site.conf:/x.conf'] } }, 'site.conf, and no such file'],
    [{ web: { ...web, extends: 'web' } }, 'leads back'],
    [{ web: { ...web, command: '${A' } }, 'Write $$'],
    [{ web: { build: './gone' } }, 'a folder that was not uploaded'],
  ])('%j is explained', async (services, reason) => {
    await expect(planned({ ...composed(services), 'shiponce.json': { compose: true } })).rejects.toThrow(reason);
  });

  test('gives visitors one front door, and never a store or a console', async () => {
    const services = {
      adminer: { image: 'adminer', ports: ['80:8080'] },
      search: { image: 'getmeili/meilisearch:v1', ports: ['7700:7700'] },
      api: { build: '.', ports: ['8000:8000'] },
      frontend: { ...web, depends_on: ['api'] },
    };
    const plan = await planned(composed(services));
    expect(typesOf(plan)).toEqual([
      'adminer private 8080',
      'search private 7700',
      'api private 8000',
      'frontend web 3000',
    ]);
    expect(plan.warnings.map(({ message }) => message.split(' ')[0])).toEqual(['adminer', 'api']);
    const routed = await planned(composed({ ...services, api: { ...services.api, 'x-shiponce': { path: '/api' } } }));
    expect(routed.services.map(({ path }) => path)).toEqual([undefined, undefined, '/api', '/']);
    const coolify = { app: { image: 'ghost', environment: ['SERVICE_FQDN_APP_2368'] }, other: { image: 'x' } };
    expect(typesOf(await planned({ 'compose.yml': { services: coolify } }))).toEqual(['app web 2368', 'other worker']);
  });

  test('is merged with the others that shiponce.json lists', async () => {
    const { services } = await planned({
      ...composed({
        base: { ...web, profiles: ['never'], environment: ['A=1', 'B=1'] },
        web: { ...web, environment: { A: 1, B: 1 }, command: 'a b' },
      }),
      'prod.yml': { services: { web: { environment: ['B=2'], command: 'c' } } },
      'shiponce.json': { compose: ['compose.yaml', 'prod.yml'] },
    });
    expect(services.map(({ container }) => container)).toEqual([{ env: { A: '1', B: '2' }, command: ['c'] }]);
  });

  test.each([
    ['only starts a database', composed({ db: { image: 'postgres', ports: ['5432:5432'] } }), {}],
    ['mounts the code', composed({ web: { ...web, privileged: true, volumes: ['.:/app'] } }), {}],
    ['reloads', composed({ web: { ...web, command: 'npm run dev ${A:?}' } }), {}],
    ['builds a development stage', composed({ web: { build: { target: 'dev' } } }), {}],
    ['is broken', { Dockerfile, 'compose.yaml': 'services: [' }, {}],
    ['lies beside an app that is live without it', composed({ web }), { isLiveFromCompose: false }],
  ])('that %s changes nothing', async (_, files, context) => {
    const plan = await planned(files, context);
    expect(plan.services).toEqual((await planned({ Dockerfile })).services);
    expect(plan.notes.at(-1)).toMatch(/^compose.yaml is not used/);
  });

  test('that is live stays in use when it comes to look like development', async () => {
    const { services } = await planned(composed({ web: { ...web, volumes: ['.:/app'] } }), { isLiveFromCompose: true });
    expect(services[0].adaptation.added).toMatchObject([{ target: '/app', replaces: false }]);
  });
});

describe('an add-on', () => {
  const app = (settings) => planned({ Dockerfile, 'shiponce.json': settings });

  test('is a private service whose password the app gets at its start, and logs mask', async () => {
    const plan = await app({ valkey: true, mysql: 'mysql:9', mongodb: true });
    expect(typesOf(plan)).toEqual(['web web', 'valkey private 6379', 'mysql private 3306', 'mongodb private 27017']);
    const { web, mysql } = byName(plan);
    expect(mysql).toMatchObject({ recipe: { image: 'mysql:9' }, volume: '/var/lib/mysql' });
    const own = { MONGO_URL: 'mongodb://localhost:27017', DB_NAME: 'mine' };
    const envOf = (service, projectId = 'p1') => unsealed(keyring, { projectId, env: own, service }).env;
    const { MYSQL_URL, DATABASE_URL, REDIS_URL, MONGO_URL, MONGODB_URI, DB_NAME } = envOf(web);
    expect(new URL(MYSQL_URL).password).toBe(envOf(mysql).MYSQL_PASSWORD);
    expect([DATABASE_URL, MONGO_URL, DB_NAME]).toEqual([MYSQL_URL, MONGODB_URI, 'mine']);
    expect(envOf(web, 'p2').REDIS_URL).not.toBe(REDIS_URL);
    expect(new LogFilter({}).clean(REDIS_URL)).toBe('redis://default:[masked]@valkey:6379');
  });

  test('is refused where it cannot run', async () => {
    await expect(app({ redis: true, valkey: true })).rejects.toThrow('not both');
    await expect(app({ redis: true, services: { redis: {} } })).rejects.toThrow('has one already');
    const site = { 'index.html': 'x', 'shiponce.json': { redis: true } };
    await expect(planned(site, { runtime: 'process' })).rejects.toMatchObject({ code: 'docker_required' });
  });

  test('and a database among the services get no http URL', () => {
    const variables = peerVariables([
      { name: 'redis', host: 'redis', port: 6379 },
      { name: 'database', host: 'database', port: 5432 },
    ]);
    expect([variables.REDIS_URL, variables.DATABASE_URL]).toEqual(['redis://redis:6379', undefined]);
  });
});

test('a command for an image with no shell is split as a shell would, or refused', () => {
  const words = (label) => asWords({ argv: [], label }, { PORT: '80', TEXT: 'a; b' });
  expect(words(`/app --port=$PORT "\${TEXT} & \\$x" '$PORT' ''`)).toEqual([
    '/app',
    '--port=80',
    'a; b & $x',
    '$PORT',
    '',
  ]);
  for (const label of ['a && b', 'a > b', 'A=1 a', 'a "$(b)"', 'a "b'])
    expect(() => words(label)).toThrow('has no shell');
});

test('quoted words and escaped dollars come back as they were, and other texts are read or refused', () => {
  const text = fc.string({ unit: fc.constantFrom(...'${}:-+?A \'"\\\n') });
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  fc.assert(
    fc.property(fc.array(text), (words) => void expect(splitWords(words.map(quoted).join(' '))).toEqual(words)),
    seeded,
  );
  fc.assert(
    fc.property(text, (value) => {
      const variables = new Variables({ A: value });
      expect(variables.interpolate(value.replaceAll('$', '$$$$'))).toBe(value);
      expect(variables.interpolate('${B:-${A}}')).toBe(value);
      try {
        variables.interpolate(value);
      } catch (error) {
        expect(error.message).toMatch(/^(a variable|variables)/);
      }
    }),
    seeded,
  );
});
