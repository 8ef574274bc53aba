import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { COMPRESSED, type File, type LocalPath, MEDIA, PAGE, readStart, SCRIPT } from '../reading.js';
import { readScript, type Script, type Use } from './script.js';

/** Why a file may not be meant for visitors. */
export interface Suspicion {
  what: 'server code' | 'a private key' | 'credentials' | 'a database';
  /** The ways in which the site's own pages and scripts can show that it is meant for them after all. */
  offeredBy: Use[];
  /** Set where a server would run it when its address is asked for. */
  isEndpoint?: true;
}

/** What a file's name and first bytes say, wherever it lies. */
export interface Contents {
  suspicion?: Suspicion;
  /** Set for a script that uses what only browsers have. */
  forBrowsers?: boolean;
  isModule?: boolean;
  /** Relative imports of a script that is not for browsers. */
  imports?: string[];
}

export const ANY_USE: Use[] = ['load', 'download', 'link', 'call', 'mention'];
const KEY: Suspicion = { what: 'a private key', offeredBy: [] };
const CREDENTIALS: Suspicion = { what: 'credentials', offeredBy: [] };
const LIKELY_CREDENTIALS: Suspicion = { what: 'credentials', offeredBy: ANY_USE };
const DATABASE: Suspicion = { what: 'a database', offeredBy: ANY_USE };
const SERVER: Suspicion = { what: 'server code', offeredBy: ['download', 'link'] };
const SERVER_PAGE: Suspicion = { what: 'server code', offeredBy: ['download'], isEndpoint: true };
export const FUNCTION: Suspicion = { what: 'server code', offeredBy: ['download', 'load'], isEndpoint: true };
export const LIKELY_SERVER: Suspicion = { what: 'server code', offeredBy: ANY_USE };

const START_BYTES = 64 * 1024;
/** Keys are small, so a larger file with a picture's name is taken at its word. */
const MAX_DISGUISED_BYTES = 16 * 1024;

const BACKUP = /(\.(bak|backup|old|orig|save|swp|tmp)|~)$/;
const PROSE = /\.(mdx?|markdown|rst|adoc|ipynb)(\.txt)?$|^llms.*\.txt$/;
const KEY_STORE = /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(p12|pfx|jks|keystore|ppk|kdbx)$/;
const PRIVATE_KEY =
  /(^[ \t]*|["'`])(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----(?!["'`])|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1)/m;
const TOKEN =
  /\b([sr]k_live_\w{20}|sk-(ant|proj|or)-[\w-]{30}|sk-[A-Za-z\d]{40}|gh[pos]_\w{36}|github_pat_\w{30}|xox[bp]-\d[\w-]{20}|sb_secret_[\w-]{20}|SG\.[\w-]{22}\.[\w-]{40})/;
const URL_WITH_PASSWORD = /\b(postgres(ql)?|mysql|mongodb(\+srv)?|rediss?|amqps?):\/\/[^\s:/@]{0,100}:[^\s@/]{1,200}@/;
const SECRET_SETTING = /^[ \t]*(export )?\w{0,60}(SECRET|PASSWORD|PASSWD|TOKEN|_KEY|DATABASE_URL)\w{0,60} ?= ?\S/m;
const SETTING_LINE = /^(#|$|(export )?[A-Z_][A-Z\d_]* ?=)/;
const DATABASE_NAME = /\.(sqlite3?|db3?|s3db)(-(wal|shm|journal))?$|\.(sql|dump|rdb|mdb|accdb|duckdb)$/;

export const OTHER_LANGUAGE = /\.(py[cw]?|rb|ru|go|rs|java|kt|cs|exs?|pl)$/i;
const SERVER_PAGE_NAME = /\.(php\d?|phtml|jspx?|aspx?|ashx|cfm|cgi)$/;
const SERVER_FRAMEWORK =
  /^[ \t]*(from|import) (flask|fastapi|django|starlette|aiohttp|tornado|bottle|cgi|http\.server)\b|^require ["'](sinatra|rails|rack)|\bhttp\.(ListenAndServe|ResponseWriter)|gin-gonic|^use (actix_web|axum|rocket|CGI)\b|org\.springframework|Microsoft\.AspNetCore\.(Mvc|Builder)|WebApplication\.CreateBuilder/m;
const SERVER_MODULE =
  /^(node:)?(fs|https?|http2|net|tls|child_process|cluster)(\/|$)|^(npm:)?(express|fastify|koa|pg|mysql2?|mongodb|mongoose|(io)?redis|(better-)?sqlite3|nodemailer|dotenv|stripe|twilio|resend|firebase-(admin|functions)|socket\.io|@prisma\/client|@nestjs\/core|@sendgrid\/mail|@vercel\/(node|postgres|kv)|@netlify\/(edge-)?functions|@hono\/node-server|next\/server)([/@]|$)|^https:\/\/deno\.land\/std[^/]*\/http\//;
const HANDLER =
  /\bexports\.handler ?=|\bexport (async )?(function|const) (onRequest\w*|handler|GET|POST|PUT|PATCH|DELETE)\b|\b(export default|module\.exports ?=) ?(async ?)?(function ?\w{0,60} ?)?\( ?_?(req|request)\b|\bexport default (async )?function handler\b|\bexport default ?\{ ?(async )?fetch ?\(|\b(Deno|Bun)\.serve ?\(/;
const READS_SERVER_ENV =
  /\bprocess\.env\.(?!NODE_|DEBUG\b|\w{0,20}PUBLIC_|VITE_|REACT_APP_|VUE_APP_)[A-Z]|\b(Deno|Netlify)\.env\b/;
const BROWSER =
  /(?<![\w$.])((window|self|navigator|localStorage|customElements)\.\w|document\.(getElement|querySelector|createElement|addEventListener|body|head)|(importScripts|postMessage|define)\(|globalThis\.(TURBOPACK|webpackChunk))/;
const ASKS_WHERE_IT_RUNS = /\btypeof ?\(?(process|require|module|exports|define|window|self|document|importScripts)\b/;

const known = new LRUCache<string, Contents, () => Promise<Contents>>({
  maxSize: 24 * 1024 * 1024,
  sizeCalculation: ({ imports = [] }, key) => 150 + key.length + 2 * imports.join().length,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) => context(),
});

/** The name of what the file is a compressed copy or a backup of, in lower case. */
export const plainName = (path: string) =>
  posix.basename(path).toLowerCase().replace(COMPRESSED, '').replace(BACKUP, '');

/** Remembered by content, so that a file is read once however many releases hold it. */
export async function contentsOf(localPath: LocalPath, file: File): Promise<Contents> {
  const name = plainName(file.path);
  if (MEDIA.test(name) && file.size > MAX_DISGUISED_BYTES) return {};
  const context = async () => judge(name, await readStart(localPath, file, START_BYTES));
  return known.forceFetch(`${file.hash}/${posix.basename(file.path)}`, { context });
}

async function judge(name: string, bytes: Buffer): Promise<Contents> {
  if (KEY_STORE.test(name)) return { suspicion: KEY };
  if (SERVER_PAGE_NAME.test(name)) return { suspicion: SERVER_PAGE };
  if (DATABASE_NAME.test(name)) return { suspicion: DATABASE };
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!isUtf16 && bytes.includes(0)) return { suspicion: judgeBinary(name, bytes) };

  const text = new TextDecoder(isUtf16 ? 'utf-16le' : 'utf-8').decode(bytes);
  if (/^\s*<\?php\s/i.test(text)) return { suspicion: SERVER_PAGE };
  if (text.trimStart().search(PRIVATE_KEY) === 0 && !SCRIPT.test(name)) return { suspicion: KEY };
  if (PAGE.test(name) || PROSE.test(name)) return {};
  if (SCRIPT.test(name)) return judgeScript(name, text, await readScript(text));
  return { suspicion: judgeSecrets(name, text) ?? judgeOtherText(name, text) };
}

function judgeBinary(name: string, bytes: Buffer): Suspicion | undefined {
  const start = bytes.toString('latin1', 0, 16);
  // A database cut into numbered parts is one that a browser reads by ranges.
  if (/^(SQLite format 3|PGDMP)/.test(start) && !/\.\d{3}$/.test(name)) return DATABASE;
  // In DER, a private key is a sequence that starts with a version number; certificates and public keys do not.
  if (/^30(82....|81..|[0-7].)0201(00(30|0282|0281)|0104)/.test(bytes.toString('hex', 0, 10))) return KEY;
  return name.endsWith('.pyc') ? LIKELY_SERVER : undefined;
}

function judgeSecrets(name: string, text: string): Suspicion | undefined {
  const hasField = (field: string, value = '[^"]') => new RegExp(`"${field}"\\s*:\\s*"${value}`).test(text);
  if (PRIVATE_KEY.test(text)) {
    // A key inside a large JSON file may be a sample in the data of a page.
    return name.endsWith('.json') && !hasField('private_?[kK]ey', '-') ? { ...KEY, offeredBy: ANY_USE } : KEY;
  }
  if (/^(.*[._-])?(key|priv(ate|key)?)\.(pem|key)$/.test(name) && !/PUBLIC KEY|CERTIFICATE|^ssh-/.test(text)) {
    return /pub/.test(name) ? undefined : KEY;
  }
  if (/^\s*[[{]/.test(text)) {
    if (hasField('kty') && hasField('d', '[\\w-]{40}')) return KEY;
    if (hasField('type', '(service_account|authorized_user)"') || /\.tfstate$/.test(name)) return CREDENTIALS;
    if (hasField('client_secret') && hasField('token_uri')) return CREDENTIALS;
  }
  if (/^service[_-]?account.*\.json$|firebase-adminsdk.*\.json$|^htpasswd$|\.tfvars$/.test(name)) return CREDENTIALS;
  if (/^[ \t]*(aws_secret_access_key ?=|basic-auth ?:)/im.test(text) || hasField('key', 'Basic-Auth"'))
    return CREDENTIALS;
  const isEnvFile = /\.env$|^env(\.(local|prod(uction)?|dev(elopment)?|txt))?$/.test(name);
  if (SECRET_SETTING.test(text) && (isEnvFile || text.split('\n').every((line) => SETTING_LINE.test(line.trim())))) {
    return CREDENTIALS;
  }
  return isEnvFile && text.includes('=') ? LIKELY_CREDENTIALS : undefined;
}

function judgeOtherText(name: string, text: string): Suspicion | undefined {
  if (OTHER_LANGUAGE.test(name) && SERVER_FRAMEWORK.test(text)) return SERVER;
  if (/\.(pyw?|rb|ru)$/.test(name)) return LIKELY_SERVER;
  if (/^-- (MySQL|MariaDB|PostgreSQL database) dump/m.test(text.slice(0, 200))) return DATABASE;
  const isSettings = /config|settings|secret|credential|compose|^application\b/.test(name);
  const holdsSecret = TOKEN.test(text) || (isSettings && URL_WITH_PASSWORD.test(text));
  return holdsSecret || /^(secrets?|credentials)\.(json|ya?ml|toml|ini|txt)$/.test(name)
    ? LIKELY_CREDENTIALS
    : undefined;
}

function judgeScript(name: string, text: string, { code, imports }: Script): Contents {
  const isPortable = ASKS_WHERE_IT_RUNS.test(code);
  const forBrowsers = BROWSER.test(code);
  const serverImports = imports.filter((each) => SERVER_MODULE.test(each.name));
  const needsServer = !isPortable && serverImports.some(({ always }) => always);

  function suspect(): Suspicion | undefined {
    if (HANDLER.test(code) && !forBrowsers) return needsServer ? SERVER_PAGE : FUNCTION;
    if (needsServer) return forBrowsers ? LIKELY_SERVER : SERVER;
    if (/^server\.\w+$/.test(name) && (!forBrowsers || serverImports.length > 0)) return LIKELY_SERVER;
    if (forBrowsers || isPortable) return undefined;
    if (serverImports.length > 0 && /\.listen ?\(/.test(code)) return LIKELY_SERVER;
    if (READS_SERVER_ENV.test(code)) return LIKELY_SERVER;
    const isBundle = /[^\n]{1000}/y.test(text) || text.length > START_BYTES / 2;
    const holdsSecret = PRIVATE_KEY.test(text) || TOKEN.test(text) || URL_WITH_PASSWORD.test(text);
    return holdsSecret && !isBundle ? LIKELY_CREDENTIALS : undefined;
  }

  const suspicion = suspect();
  if (forBrowsers && !suspicion) return { forBrowsers };
  return {
    suspicion,
    isModule: /\bexports?\b/.test(code),
    // Copied, since a part of a string keeps the whole file in memory.
    imports: structuredClone(imports.map((each) => each.name).filter((each) => each.startsWith('.'))),
  };
}
