import { generateKeyPairSync } from 'node:crypto';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readScript } from '../../src/sites/withheld/script.js';
import { fileStore, testWorker } from '../support/gateway.js';
import { publish, review } from './support.js';

const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const PRIVATE = privateKey.export({ type: 'pkcs8', format: 'pem' });
const SQLITE = 'SQLite format 3\0rows';
const HANDLER = 'export default async function handler(req, res) { res.json({}); }';
const EXPRESS = `const express = require('express');\nexpress().get('/api/items', list).listen(3000);`;
const page = (body) => `<!doctype html><h1>A page with some words of its own on it</h1>${body}`;

const LEAKS = {
  'api/chat.js': `import { PROMPT } from '../lib/prompt';\n${HANDLER}`,
  'lib/prompt.js': 'export const PROMPT = "be brief";',
  'netlify/functions/pay.js': 'const price = 1;',
  'functions/api/x.js': 'export const onRequestGet = () => new Response();',
  '_worker.js': 'export default { async fetch(request, env) {} };',
  'supabase/functions/x/index.ts': 'serve(() => new Response());',
  'public/contact.php': '<?php mail($to);',
  'old/config.php.bak': '$password = 1;',
  'db.inc': '\uFEFF<?php\r\n$password = 1;',
  'backend/app.py': 'from flask import Flask',
  'backend/users.json': '[{ "name": "ann" }]',
  'src/server.ts': 'export const port: number = 1;',
  'deep/in/here/main.js': EXPRESS,
  'deep/in/here/main.js.map': '{ "sourcesContent": [] }',
  'bundle.cjs': 'var __toESM = (m) => { return typeof m === "object" && m };\nvar e = __toESM(require("express"), 1);',
  'tools/mail.mjs': 'export const key = process.env.MAIL_KEY;',
  id_rsa: 'anything',
  'key.pem': PRIVATE,
  'notes.txt': `For the server:\r\n${PRIVATE}`,
  'logo.png': PRIVATE,
  'signing.der': privateKey.export({ type: 'pkcs8', format: 'der' }),
  'jwk.json': JSON.stringify(privateKey.export({ format: 'jwk' })),
  'serviceAccountKey.json': '{}',
  'data/project-1a2b.json': JSON.stringify({ type: 'service_account', private_key: PRIVATE }),
  'prod.env': 'A=1',
  'settings.txt': Buffer.from('\uFEFF# live\r\nDB_PASSWORD=one\r\n', 'utf16le'),
  'config.yml': 'url: postgres://app:one@db/app',
  'db.sqlite': SQLITE,
  'store.bin': SQLITE,
  'store.bin.gz': 'whatever',
  'only-packed.gz': gzipSync(PRIVATE),
  'packed.js.br': brotliCompressSync(EXPRESS),
  'innocent.txt': { link: 'id_rsa' },
};

describe('server code, keys and databases', () => {
  const files = {
    ...LEAKS,
    'index.html': page('<a href="key.pem">key</a><script>alert("Start deep/in/here/main.js")</script>'),
    'index.html.gz': gzipSync(PRIVATE),
    mirror: { link: 'backend' },
    _redirects: '/rewritten /key.pem 200\n/via/* /:splat 200',
  };
  async function expectNoLeak(get) {
    for (const path of [...Object.keys(LEAKS), 'mirror/app.py', 'mirror/users.json', 'rewritten', 'via/db.sqlite']) {
      expect((await get(`/${path}`)).status, path).toBe(404);
    }
    expect((await get('/', { headers: { 'accept-encoding': 'gzip' } })).text).toBe(files['index.html']);
  }

  test('are withheld, and named in a warning', async () => {
    const { get, warnings, said } = await publish(files);
    await expectNoLeak(get);
    expect(warnings.map(({ code }) => code)).toEqual(['files_withheld']);
    for (const path of Object.keys(LEAKS)) expect(said).toContain(path);
  });

  test('are withheld from a release that was never reviewed, and from the assets of an earlier one', async () => {
    const gateway = await testWorker();
    const site = gateway.store.release({ 'assets/ssr-BxK3_a9Z.js': EXPRESS, 'assets/app-BxK3_a9Z.js': 'old' });
    gateway.site(files, {}, { earlier: [{ site, until: Number.POSITIVE_INFINITY }] });
    await expectNoLeak(gateway.get);
    expect((await gateway.get('/assets/ssr-BxK3_a9Z.js')).status).toBe(404);
    expect((await gateway.get('/assets/app-BxK3_a9Z.js')).text).toBe('old');
  });

  test('are withheld through a link out of the site', async () => {
    const source = { 'www/index.html': page(''), 'www/more': { link: '../private' }, 'private/a.txt': PRIVATE };
    const { get, said } = await publish(source, { root: 'www' });
    expect((await get('/more/a.txt')).status).toBe(404);
    expect(said).toContain('more/a.txt');
  });

  test("include all that is in another service's folder, with no warning", async () => {
    const source = {
      'index.html': page(''),
      'mailer/list.csv': 'ann',
      'mailer/main.js': EXPRESS,
      all: { link: 'mailer' },
    };
    const { get, warnings } = await publish(source, { omit: ['mailer'] });
    for (const path of ['/mailer/list.csv', '/all/list.csv']) expect((await get(path)).status).toBe(404);
    expect(warnings).toEqual([]);
  });

  test('are served where publicFiles lists them, which opens no dotfile', async () => {
    const publicFiles = ['./key.pem', 'backend/', '**/*.{sqlite,php}', '.hidden'];
    const { get } = await publish({ ...files, '.hidden': 'x' }, { settings: { publicFiles } });
    for (const path of ['key.pem', 'backend/app.py', 'db.sqlite', 'public/contact.php']) {
      expect((await get(`/${path}`)).text).toBe(LEAKS[path]);
    }
    for (const path of ['/id_rsa', '/.hidden']) expect((await get(path)).status).toBe(404);
    await expect(review(files, { settings: { publicFiles: ['*a*a*a*b'] } })).rejects.toThrow(/wildcards/);
  });
});

test.each(
  Object.entries({
    'browser modules': {
      'index.html': page('<script type="module" src="src/main.js"></script>'),
      'src/main.js': `import './server.js'; import '../api/client.js'; import(\`../functions/\${name}.js\`); fetch('/api/items.json');`,
      'src/server.js': 'export const pretend = () => [];',
      'src/unused.js': 'export function handle(request) {}',
      'api/client.js': 'export const url = process.env.API_URL;',
      'api/items.json': '[]',
      'api/other.json': '[]',
      'functions/sum.js': 'export default (a, b) => a + b;',
    },
    'libraries that also run in Node': {
      'index.html': page(''),
      'umd.js': `(function (f) { if (typeof module === 'object') module.exports = f(require('fs')); })(f);`,
      'glue.js': `var isNode = typeof process == 'object'; var fs = isNode ? require('fs') : null; process.env.HOME;`,
      'sw.js': `self.addEventListener('fetch', handler);`,
    },
    'docs that show code': {
      'index.html': page(`<pre>${PRIVATE}&lt;?php</pre><a href="files/app.py">app</a><a download href="a.php">a</a>
        <pre data-src="examples/express.js"></pre>`),
      'assets/guide.js': `export const sample = \`\n${EXPRESS}\n${HANDLER}\`; // require('fs')`,
      'guide.md': `\`\`\`\n${PRIVATE}\`\`\``,
      'search.json': JSON.stringify([{ text: `Paste ${PRIVATE}` }]),
      'files/app.py': 'from flask import Flask',
      'examples/express.js': EXPRESS,
      'examples/sum.py': 'print(1)',
      'a.php': '<?php echo 1;',
      'api/index.html': page(''),
      'api/search.js': 'export default [];',
    },
    'WebAssembly apps': {
      'index.html': page(`<script src="https://cdn.example.com/pyodide.js"></script><script src="js/app.js"></script>`),
      'js/app.js': `fetch('data/books.sqlite'); fetch(base + 'films.db'); load('assets/words.db');`,
      'assets/assets/words.db': SQLITE,
      'data/books.sqlite': SQLITE,
      'data/films.db': SQLITE,
      'game/rules.py': 'def score(): pass',
      'src/lib.rs': 'pub fn add() {}',
      'app.wasm': '\0asm',
      'sky.env': Buffer.from([0x86, 0x16, 0x87, 0x96, 0, 61]),
    },
    'public keys and settings': {
      'index.html': page(''),
      'key.pem': publicKey.export({ type: 'spki', format: 'pem' }),
      'key.der': publicKey.export({ type: 'spki', format: 'der' }),
      'ca.pem': '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----',
      'id_rsa.pub': 'ssh-rsa AAAA',
      '.well-known/jwks.json': JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] }),
      'firebase-config.json': JSON.stringify({ apiKey: `AIza${'x'.repeat(35)}`, projectId: 'demo' }),
      'pem.js': `export const isKey = (text) => text.startsWith('-----BEGIN PRIVATE KEY-----');`,
    },
  }),
)('%s are served whole, with no warning', async (_kind, files) => {
  const { get, warnings } = await publish(files);
  expect(warnings).toEqual([]);
  for (const [path, content] of Object.entries(files)) {
    expect((await get(`/${path}`)).bytes, path).toEqual(Buffer.from(content));
  }
});

describe('a site that needs its server code', () => {
  const calling = (code) => page(`<script>${code}</script>`);
  test.each([
    ['api/hello.js', HANDLER, { 'index.html': calling('fetch("/api/hello?a=1")') }],
    ['api/hello.js', HANDLER, { 'index.html': calling('fetch("api/hello.js")') }],
    ['api/hello.js', HANDLER, { 'index.html': calling('send("/api/hello")'), _redirects: '/* /index.html 200' }],
    ['api/users/[id].ts', HANDLER, { 'index.html': calling(`fetch(\`/api/users/\${id}\`)`) }],
    ['api/score.py', 'def handler(): pass', { 'index.html': calling('axios.post("/api/score")') }],
    ['netlify/functions/pay/pay.js', '', { 'index.html': calling('fetch("/.netlify/functions/pay")') }],
    ['netlify/functions/pay.js', '', { _redirects: '/api/* /.netlify/functions/:splat 200' }],
    ['functions/vote.js', 'export function onRequest() {}', { 'index.html': page('<form action="/vote">') }],
    ['forms/send.php', '<?php ', { 'forms/index.html': page('<form method=post action="send.php">') }],
    ['server/index.js', EXPRESS, { 'index.html': calling('fetch("/api/items")') }],
    ['api/index.js', EXPRESS, { 'vercel.json': '{ "rewrites": [{ "source": "/(.*)", "destination": "/api" }] }' }],
    ['firebase.json', '{ "hosting": { "rewrites": [{ "source": "/api/**", "function": "app" }] } }', {}],
  ])('is refused, naming %s (%#)', async (path, code, files) => {
    await expect(review({ 'index.html': page(''), [path]: code, ...files })).rejects.toMatchObject({
      code: 'server_code_needed',
      message: expect.stringContaining(path),
    });
  });

  test('is refused when a build left the functions out, unless another service answers', async () => {
    const source = { 'api/chat.js': HANDLER };
    const built = { 'index.html': page('<script src="/a.js"></script>'), 'a.js': 'fetch("/api/chat")' };
    await expect(review(source, { built })).rejects.toThrow('api/chat.js (a.js calls /api/chat)');
    await expect(review(source, { built, otherPaths: ['/api'] })).resolves.toBeDefined();
  });

  test('is not one that only speaks of it, or calls another origin', async () => {
    const code = `// fetch('/api/hello')\nfetch(API + '/api/hello'); fetch('https://example.com/api/hello')`;
    const { warnings } = await review({ 'index.html': calling(code), 'api/hello.js': HANDLER });
    expect(warnings.map(({ code }) => code)).toEqual(['files_withheld']);
  });
});

test('an edit of one file reads no other file again', async () => {
  const pages = Array.from({ length: 200 }, (_, index) => [`p${index}.html`, page(`unchanged ${index}`)]);
  const built = { ...Object.fromEntries(pages), 'db.sqlite': SQLITE };
  const store = fileStore();
  const options = { store, env: { TOKEN: 'not-in-the-site' } };
  await review({}, { ...options, built: { ...built, 'index.html': page('before') } });
  expect(new Set(store.reads.splice(0)).size).toBeGreaterThan(200);
  await review({}, { ...options, built: { ...built, 'index.html': page('after') } });
  expect(new Set(store.reads).size).toBe(1);
});

test('no text in a string or a comment counts as code', async () => {
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom(EXPRESS, HANDLER, '`', '"', '\\', '\n')));
  const property = fc.asyncProperty(text, async (parts) => {
    const shown = parts.join('');
    const { code, imports } = await readScript(`show(${JSON.stringify(shown)});/*${shown.replaceAll('*', '')}*/`);
    expect({ code, imports }).toEqual({ code: 'show(""); ', imports: [] });
  });
  await fc.assert(property, { seed: 1 });
});

test("a build's output is searched for the values of variables that are not public", async () => {
  const env = {
    GEMINI_API_KEY: 'key-0123456789',
    QUOTED: 'a"b\\c-secret',
    UNUSED: 'never-written',
    VITE_URL: 'https://api.example.com',
    NODE_ENV: 'production',
  };
  const script = `${' '.repeat(65_530)}"key-0123456789";${JSON.stringify([env.QUOTED, env.VITE_URL, env.NODE_ENV])}`;
  const { warnings, said } = await review({}, { env, built: { 'index.html': page(''), 'a.js': script } });
  expect(warnings).toEqual(
    ['GEMINI_API_KEY', 'QUOTED'].map((name) => ({
      code: 'variable_exposed',
      message: expect.stringContaining(`${name} into a.js, where visitors can read it`),
    })),
  );
  expect(said).not.toContain(env.GEMINI_API_KEY);
});
