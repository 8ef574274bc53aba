import { buildSync } from 'esbuild';
import { visit } from '../support/visit.js';

/** The real driver in one file, so that the app needs no registry. */
const [driver] = buildSync({
  stdin: { contents: 'module.exports = require("pg")', resolveDir: import.meta.dirname },
  bundle: true,
  platform: 'node',
  external: ['pg-native'],
  write: false,
}).outputFiles;

const SERVER = `
if (!process.env.DATABASE_URL) throw new Error('no database');
const pool = new (require('./driver.js').Pool)({ connectionString: process.env.DATABASE_URL, ssl: true }).on('error', () => {});
console.log('connecting to', process.env.DATABASE_URL);
const reaches = (host, port) => new Promise((resolve) => {
  const socket = require('net').connect({ host, port, timeout: 2000 }, () => resolve(true));
  socket.on('error', () => resolve(false)).on('timeout', () => resolve(false)).unref();
});
require('http').createServer(async (request, response) => {
  const asked = Object.fromEntries(new URL(request.url, 'http://app').searchParams);
  const answer = asked.port ? await reaches(asked.host, asked.port)
    : asked.env ? process.env[asked.env]
    : await pool.query(asked.sql ?? 'select 1').then(({ rows }) => rows, (error) => error.message);
  response.end(JSON.stringify(answer ?? null));
}).listen(process.env.PORT, process.env.HOST);`;

const RUN_SQL = `
if (!process.env.PGPORT) throw new Error('no database');
const client = new (require('./driver.js').Client)();
client.connect().then(async () => {
  for (const sql of require('fs').readFileSync(process.argv[2], 'utf8').split(';')) await client.query(sql);
  await client.end();
});`;

/** An app that insists on verified TLS and runs the SQL that it is asked. Its release command runs `migration`. */
export const databaseApp = (migration, settings = {}) => ({
  'package.json': JSON.stringify({ dependencies: { pg: '*' }, scripts: { start: 'node server.js' } }),
  'shiponce.json': JSON.stringify({ install: false, release: migration && 'node sql.js migration.sql', ...settings }),
  'driver.js': driver.text,
  'server.js': SERVER,
  'sql.js': RUN_SQL,
  'migration.sql': migration ?? '',
});

export const NOTES = 'create table if not exists notes (id serial primary key, body text, tag text)';

export const ask = async (url, asked) => JSON.parse((await visit(url, `/?${new URLSearchParams(asked)}`)).text);
export const sqlIn = (url, sql) => ask(url, { sql });
