import { expect, test } from 'vitest';
import { planDatabase } from '../../src/plan/database/plan-database.js';
import { planApp } from '../../src/plan/plan-app.js';
import { sourceOf } from '../plan/sources.js';

const app = (needs, files = {}, scripts = {}) => ({
  'package.json': {
    dependencies: Object.fromEntries(['express', ...needs].map((name) => [name, '*'])),
    scripts: { start: 'node index.js', ...scripts },
  },
  'index.js': 'require("express")().listen(process.env.PORT)',
  ...files,
});

async function planned(files, context = {}) {
  const source = sourceOf(files);
  const plan = await planApp(source, { runtime: 'docker', envNames: [] });
  return planDatabase(source, plan, { env: {}, hasOnlyFiles: false, ...context });
}

const DRIZZLE = { 'drizzle.config.ts': '\uFEFFexport default {\r\n  dialect: "postgresql",\r\n}' };
const JOURNAL = { ...DRIZZLE, 'drizzle/meta/_journal.json': '{}' };
const prisma = (provider) => ({
  'prisma/schema.prisma': `datasource db {\n provider = "${provider}"\n url = env("PRISMA_DB")\n directUrl = env("DIRECT")\n}`,
});
const KNEX = { 'db/knexfile.js': 'module.exports = { development: {} }', 'db/migrations/1.js': '' };

test.each([
  [app(['pg']), undefined],
  [app([], { 'shiponce.json': { database: 'postgres' } }), undefined],
  [app(['drizzle-kit'], DRIZZLE), 'drizzle-kit push'],
  [app(['drizzle-kit'], JOURNAL), 'drizzle-kit migrate'],
  [app(['drizzle-kit'], JOURNAL, { 'db:push': 'drizzle-kit push' }), 'drizzle-kit push'],
  [app(['drizzle-kit'], { ...DRIZZLE, 'shiponce.json': { release: 'node mine.js' } }), 'node mine.js'],
  [app(['prisma'], prisma('postgresql')), 'prisma db push'],
  [app(['prisma'], { ...prisma('postgresql'), 'prisma/migrations/1/migration.sql': '' }), 'prisma migrate deploy'],
  [app(['knex', 'pg'], KNEX), 'knex migrate:latest --knexfile db/knexfile.js --env development'],
])('app %# gets a database, and its migration', async (files, label) => {
  const [service] = (await planned(files)).services;
  expect([Boolean(service.database), service.releaseCommand?.label]).toEqual([true, label]);
});

test.each([
  [app([]), {}],
  [app(['pg'], { 'shiponce.json': { database: false } }), {}],
  [app(['prisma', 'pg'], prisma('sqlite')), {}],
  [app(['pg']), { env: { DATABASE_URL: 'x' } }],
  [app(['pg']), { env: { MY_DB: 'postgres://u:p@db.test/x' } }],
  [app(['pg'], { 'db.js': 'connect(process.env.DATABASE_URL || "postgres://me:secret@db.hosting.test/x")' }), {}],
  [app(['pg', 'better-sqlite3']), { hasOnlyFiles: true }],
])('app %# gets none', async (files, context) => {
  const { needs, services } = await planned(files, context);
  expect([needs, services[0].database]).toEqual([undefined, undefined]);
});

test('a database elsewhere is not migrated, and a warning gives the setting unless the app migrates it', async () => {
  const env = { DATABASE_URL: 'postgres://elsewhere' };
  const { services, warnings } = await planned(app(['drizzle-kit'], DRIZZLE), { env });
  expect(services[0].releaseCommand).toBeUndefined();
  expect(warnings).toEqual([
    { code: 'migration_not_run', message: expect.stringContaining('"release": "npx drizzle-kit push"') },
  ]);
  const scripts = { build: 'npm run db', db: 'drizzle-kit push' };
  expect((await planned(app(['drizzle-kit'], DRIZZLE, scripts), { env })).warnings).toEqual([]);
});

test("a build that migrates gets a copy, and the URL goes in the schema's own variables", async () => {
  const { needs, services } = await planned(app(['prisma'], prisma('postgresql'), { build: 'prisma db push' }));
  expect([needs.builds.get(services[0].recipe), services[0].database.variables]).toEqual([
    'copy',
    ['DIRECT', 'PRISMA_DB'],
  ]);
});

test("Neon's driver is redirected by a build step, and under a Dockerfile the lines to change are named", async () => {
  const files = app(['@neondatabase/serverless'], {
    'server/db.ts':
      "// import 'x'\nimport { Pool, neonConfig } from '@neondatabase/serverless';\nimport { drizzle } from 'drizzle-orm/neon-serverless';\nneonConfig.webSocketConstructor = ws;",
  });
  const steps = async (context) => (await planned(files, context)).services[0].recipe.build.map(({ label }) => label);
  expect(await steps({})).toContainEqual(expect.stringContaining('Neon'));
  expect(await steps({ env: { DATABASE_URL: 'postgres://neon' } })).not.toContainEqual(expect.stringContaining('Neon'));
  await expect(planned({ ...files, Dockerfile: 'FROM node\nCMD node index.js' })).rejects.toThrow(
    /db\.ts:2: import pg.*db\.ts:3: .*node-postgres.*db\.ts:4: delete/s,
  );
});

test.each([
  [
    { 'manage.py': 'import django', 'site/settings.py': 'DATABASES = {"default": x}', 'site/wsgi.py': '' },
    'manage.py migrate',
  ],
  [{ 'main.py': 'app = FastAPI()', 'alembic.ini': '', 'alembic/versions/1.py': '' }, 'alembic upgrade head'],
])('Python app %# is migrated on our database, and on no other', async (code, command) => {
  const files = { ...code, 'requirements.txt': 'psycopg2-binary\r\n' };
  expect((await planned(files)).services).toMatchObject([
    { database: {}, releaseCommand: { label: expect.stringContaining(command) } },
  ]);
  const { services, warnings } = await planned(files, { env: { DATABASE_URL: 'postgres://elsewhere' } });
  expect(services[0].releaseCommand).toBeUndefined();
  expect(warnings).toContainEqual({ code: 'migration_not_run', message: expect.stringContaining(command) });
});
