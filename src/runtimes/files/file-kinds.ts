// What a file's name says about whether it is an app's data.

/** Folders of dependencies and caches, which are made again. */
export const DISPOSABLE_FOLDERS = new Set([
  ...['node_modules', '.git', '.npm', '.yarn', '.pnpm-store', '.cache', '.parcel-cache', '.turbo', '.vite'],
  ...['.nuxt', '.svelte-kit', '.astro', '.angular', '.pm2', '.shiponce'],
  ...['__pycache__', '.venv', 'venv', '.pytest_cache', '.mypy_cache'],
]);

/** Frameworks' caches. Next.js has them all over its output, but a standalone server runs in a folder of it. */
const CACHES = /\/\.next\/(?!standalone(\/|$))|\/(bootstrap\/cache|storage\/framework\/(views|cache))(\/|$)/;

export const isDisposable = (path: string) =>
  CACHES.test(path) || path.split('/').some((name) => DISPOSABLE_FOLDERS.has(name));

/** Programs load these by their real path, so they cannot be run from behind a link. */
export const CODE = /\.([cm]?[jt]sx?|py|rb|php|sh|node|so|jar)$/i;

/** Code, and what else a build or a template makes. */
export const isOutput = (path: string) => CODE.test(path) || /\.(html?|css|map|wasm|ejs|pug|hbs)$/i.test(path);

export const DATABASE = /\.(db3?|sqlite3?|s3db|duckdb|nedb|mdb)$/i;

/** Files in which small apps keep their records. */
export const RECORDS = /\.(json|jsonl|ndjson|csv|tsv|txt|md|ya?ml|xml)$/i;

/** The endings of the files that SQLite keeps beside a database. */
export const COMPANIONS = ['-wal', '-shm', '-journal'];
