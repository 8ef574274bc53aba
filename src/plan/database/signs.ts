import { type App, linesMatching } from './app.js';

const NEON = ['@neondatabase/serverless', '@vercel/postgres'];
const NODE_DRIVERS = [
  'pg',
  'postgres',
  'pg-promise',
  'slonik',
  'pg-boss',
  'connect-pg-simple',
  '@prisma/adapter-pg',
  ...NEON,
];
const OTHER_DRIVERS =
  /\b(psycopg2?|asyncpg|pg8000|jackc\/pgx|lib\/pq|gorm\.io\/driver\/postgres|tokio-postgres|ext-pdo_pgsql|org\.postgresql)\b|\bgem ['"]pg['"]|features = \[[^\]]{0,200}"postgres"|"(npm|jsr):(pg|postgres|@db\/postgres)\b/;
/** What other hosts call the URL. */
const OTHER_NAMES =
  /\b(POSTGRES(_PRISMA)?_URL(_NON_POOLING)?|DATABASE_URL_UNPOOLED|DIRECT_URL|(NEON|NETLIFY)_DATABASE_URL|DB_URL|DATABASE_URI)\b/g;
const NAMES_A_DATABASE = /^(DATABASE_URL|PGHOST|(DB|DATABASE|POSTGRES)_HOST)$/;
const REMOTE_URL =
  /\bpostgres(?:ql)?(?:\+\w+)?:\/\/[\w.%-]+:[^\s@$<{]+@(?!127\.|0\.0\.|host\.docker|[\w.-]*example)[\w-]+\.[\w.-]+/;

/** The name of its PostgreSQL driver. */
export function driverOf({ packages, manifests }: App): string | undefined {
  const isNeeded = (name: string) => packages.some(({ needs }) => needs.has(name));
  return (
    NODE_DRIVERS.find(isNeeded) ??
    OTHER_DRIVERS.exec(manifests)?.[0]
      .match(/[\w./-]+/g)
      ?.at(-1)
  );
}

/** The variable that leads to a database elsewhere. */
export const variableForOwn = (env: Record<string, string>) =>
  Object.keys(env).find(
    (name) => env[name] && (NAMES_A_DATABASE.test(name) || /^postgres(ql)?(\+\w+)?:\/\//.test(env[name])),
  );

/** The line that has the URL of a database elsewhere. */
export const lineWithOwn = async (app: App) => (await linesMatching(app, REMOTE_URL))[0]?.at;

export async function otherNamesIn(app: App): Promise<string[]> {
  return [...(await app.code()).values()].flatMap((text) => text.match(OTHER_NAMES) ?? []);
}

export async function alsoUsesSqlite(app: App): Promise<boolean> {
  return (
    app.packages.some(({ needs }) => [...needs.keys()].some((name) => name.includes('sqlite'))) ||
    (await linesMatching(app, /sqlite/i)).length > 0
  );
}

/** Undefined unless it uses pgvector. `createdAt` is a statement that fails if the extension is there already. */
export async function vectorUse(app: App): Promise<{ createdAt?: string } | undefined> {
  const [creation] = await linesMatching(app, /\bcreate extension "?vector\b/i);
  const signs =
    /\bextension if not exists \W?vector\b|\b(vector|halfvec)\(\s*(\d|['"]\w+['"], *\{ *dimensions|\{ *dimensions)|Unsupported\("vector|\bpgvector\b/i;
  return creation || (await linesMatching(app, signs)).length > 0 ? { createdAt: creation?.at } : undefined;
}
