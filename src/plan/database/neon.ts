import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import type { Recipe } from '../plan.js';
import { folderOf, within } from '../source-files.js';
import { type App, linesMatching } from './app.js';

// Neon's driver talks to Neon's own proxy, over WebSocket and HTTP. Its settings let both be replaced, so a build step
// puts a package in its place that is the same driver, set to reach PostgreSQL directly. Bundlers take that one too.

const DRIVER = '@neondatabase/serverless';

/** An expression that is a function of the driver's exports. It imports nothing that a bundler would see. */
const REDIRECT = `(neon) => {
  const net = globalThis.process?.getBuiltinModule?.('net');
  if (!net) return;
  class Direct extends EventTarget {
    constructor(url) {
      super();
      const { hostname, port } = new URL(url);
      const tell = (type, more) => this.dispatchEvent(Object.assign(new Event(type), more));
      this.socket = net.connect({ host: hostname, port: Number(port || 80), noDelay: true })
        .on('connect', () => tell('open'))
        .on('data', (data) => tell('message', { data }))
        .on('error', ({ message, code }) => tell('error', { message, code }))
        .on('close', () => tell('close'));
    }
    send(bytes) { if (this.socket.writable) this.socket.write(bytes); }
    close() { this.socket.end(); }
  }
  const pools = new Map();
  const types = { getTypeParser: () => (text) => text };
  async function answer(_url, request) {
    const headers = new Headers(request.headers);
    const connectionString = headers.get('neon-connection-string');
    if (!pools.has(connectionString))
      pools.set(connectionString, new neon.Pool({ connectionString, idleTimeoutMillis: 1000 }).on('error', () => {}));
    const asked = JSON.parse(request.body);
    const client = await pools.get(connectionString).connect();
    const run = async ({ query: text, params: values }) => {
      const { command, rowCount, fields, rows } = await client.query({ text, values, types, rowMode: 'array' });
      return { command, rowCount, fields, rows };
    };
    let failure;
    try {
      if (!asked.queries) return Response.json(await run(asked));
      const level = headers.get('neon-batch-isolation-level')?.replace(/(?<=.)[A-Z]/g, ' $&');
      const modes = ['read-only', 'deferrable'].filter((mode) => headers.get('neon-batch-' + mode) === 'true');
      await client.query(['begin', level ? 'isolation level ' + level : '', ...modes].join(' ').replace('-', ' '));
      const results = [];
      for (const query of asked.queries) results.push(await run(query));
      await client.query('commit');
      return Response.json({ results });
    } catch (error) {
      failure = error;
      return Response.json({ ...error, message: error.message }, { status: 400 });
    } finally {
      client.release(failure);
    }
  }
  const settings = {
    webSocketConstructor: Direct, wsProxy: (host, port) => host + ':' + port, fetchFunction: answer,
    useSecureWebSocket: false, pipelineConnect: false, coalesceWrites: false, forceDisablePgSSL: true,
  };
  for (const [name, value] of Object.entries(settings))
    Object.defineProperty(neon.neonConfig, name, { get: () => value, set() {}, configurable: true });
}`;

/** Its first argument is `REDIRECT`, and the others are folders in which the driver may have been installed. */
const WRAP = `set -e
redirect=$1; shift
for scope; do
  [ -e "$scope/serverless/package.json" ] && [ ! -e "$scope/serverless/.redirected" ] || continue
  rm -rf "$scope/original"
  mv "$scope/serverless" "$scope/original"
  mkdir "$scope/serverless"
  (
    cd "$scope/serverless"
    cp ../original/package.json .
    touch .redirected
    printf 'module.exports = require("../original/index.js");\\n(%s)(module.exports);\\n' "$redirect" >index.js
    printf 'import * as driver from "../original/index.mjs";\\nexport * from "../original/index.mjs";\\n(%s)(driver);\\n' "$redirect" >index.mjs
    for types in index.d.ts index.d.mts; do [ ! -e ../original/$types ] || cp ../original/$types .; done
  )
done`;

/** The recipe, with the step that lets the app's Neon driver reach our cluster if it has one. Throws where that cannot be done. */
export async function withNeonRedirected(app: App, recipe: Recipe): Promise<Recipe> {
  const users = app.packages.filter(({ needs }) => needs.has(DRIVER) || needs.has('@prisma/adapter-neon'));
  const canRedirect = recipe.type === 'steps' && users.length > 0;
  await refuseImports(app, canRedirect ? VERCEL : ANY);
  if (!canRedirect) return recipe;
  const above = (folder: string): string[] => (folder ? [folder, ...above(folderOf(folder))] : ['']);
  const scopes = [...new Set(users.flatMap(({ folder }) => above(folder)))].map(
    (folder) => `./${within(folder, 'node_modules/@neondatabase')}`,
  );
  const step: Command = {
    argv: ['sh', '-c', WRAP, 'sh', REDIRECT, ...scopes],
    label: "point Neon's driver at the project's database",
    cwd: '',
  };
  return { ...recipe, build: [step, ...recipe.build] };
}

/** Vercel's wrapper of the driver refuses every URL that is not Neon's. */
const VERCEL = /\b(from|require\(|import\()\s*['"](@vercel\/postgres|drizzle-orm\/vercel-postgres)['"]/;
const ANY =
  /\b(from|require\(|import\()\s*['"](@neondatabase\/serverless|@vercel\/postgres|@prisma\/adapter-neon|drizzle-orm\/(neon-\w+|vercel-postgres))['"]|^\s*neonConfig\./;
const IN_PLACE_OF: [RegExp, string][] = [
  [/drizzle-orm/, "import from 'drizzle-orm/node-postgres'"],
  [/adapter-neon/, "import { PrismaPg } from '@prisma/adapter-pg'"],
  [/neonConfig\./, 'delete it'],
  [/./, "import pg from 'pg', and use new pg.Pool({ connectionString: process.env.DATABASE_URL })"],
];

async function refuseImports(app: App, pattern: RegExp): Promise<void> {
  const uses = (await linesMatching(app, pattern)).filter(({ match }) => !/^\s*import type\b/.test(match.input));
  if (uses.length === 0) return;
  const changes = uses
    .slice(0, 10)
    .map(({ at, match }) => `  ${at}: ${IN_PLACE_OF.find(([each]) => each.test(match[0]))?.[1]}`);
  throw new ShiponceError(
    'database_driver_unsupported',
    `This app's driver connects only to databases at Neon. To use a database here, run \`npm install pg\` and change these lines:\n${changes.join('\n')}\nTo keep the database at Neon, set the project's DATABASE_URL to it.`,
  );
}
