/** Small apps in the layouts that people have. They install nothing from a registry, so tests can also run them. */

/** Stands in for Vite: it copies index.html to dist/. */
export const vite = (root = '', { config = '', json = {}, scripts = {} } = {}) => ({
  [`${root}package.json`]: {
    scripts: { build: 'vite build', ...scripts },
    devDependencies: { vite: 'file:stub' },
    ...json,
  },
  [`${root}stub/package.json`]: { name: 'vite', version: '6.0.0', bin: { vite: 'cli.cjs' } },
  [`${root}stub/cli.cjs`]: `#!/usr/bin/env node\nrequire('fs').cpSync('index.html', 'dist/index.html');`,
  [`${root}index.html`]: '<h1>The site</h1>',
  [`${root}src/main.js`]: "import './api';\nfetch('/api/items');",
  [`${root}src/api.js`]: '',
  ...(config && { [`${root}vite.config.js`]: `export default { server: { proxy: ${config} } };` }),
});

export const apiCode = (answer = "'api ' + request.url") =>
  `require('http').createServer((request, response) => response.end(${answer})).listen(process.env.PORT, process.env.HOST);`;

export const api = (root, code = apiCode(), json = {}) => ({
  [`${root}package.json`]: { scripts: { start: 'node index.js' }, ...json },
  [`${root}index.js`]: code,
});

const serving = (folder) =>
  apiCode(
    `request.url.startsWith('/api') ? 'api ' + request.url : require('fs').readFileSync(require('path').join(__dirname, ${folder}, 'index.html'))`,
  );
const members = { ...vite('apps/site/', { json: { name: 'site' } }), ...api('apps/api/', apiCode(), { name: 'api' }) };
const pair = (front, back) => [`web: site in ${front} at /`, `api: server in ${back} at /api`];

/** Each answers `/` with the site and `/api/items` from the API. */
export const LAYOUTS = {
  'frontend-backend': [{ ...vite('frontend/'), ...api('backend/') }, pair('frontend', 'backend')],
  'client-server': [
    {
      'package.json': { scripts: { start: 'concurrently "npm start --prefix server" "npm run dev --prefix client"' } },
      ...vite('client/'),
      ...api('server/'),
    },
    pair('client', 'server'),
  ],
  'vite-at-the-top': [
    { ...vite('', { config: "{ '/api': 'http://127.0.0.1:3001' }" }), ...api('server/') },
    pair('.', 'server'),
  ],
  'plain-page-at-the-top': [{ 'index.html': '<h1>The site</h1>', ...api('server/') }, pair('.', 'server')],
  'npm-workspace': [{ 'package.json': { workspaces: ['apps/*'] }, ...members }, pair('apps/site', 'apps/api')],
  'pnpm-workspace': [
    { 'package.json': {}, 'pnpm-workspace.yaml': 'packages: [apps/*]', ...members },
    pair('apps/site', 'apps/api'),
  ],
  'one-package': [{ ...vite('', { scripts: { start: 'node server.js' } }), 'server.js': apiCode() }, pair('.', '.')],
  'one-package-that-serves-its-site': [
    { ...vite('', { scripts: { start: 'node server/index.js' } }), 'server/index.js': serving("'../dist'") },
    ['web: server in . at /'],
  ],
  'root-scripts': [
    {
      'package.json': { scripts: { build: 'cd client && npm run build', start: 'cd server && npm start' } },
      ...vite('client/'),
      ...api('server/', serving("'..', 'client', 'dist'")),
    },
    ['web: server in . at /'],
  ],
  'backend-that-serves-frontend': [
    { ...vite('frontend/'), ...api('backend/', serving("'../frontend/dist'")) },
    ['web: server in backend at /'],
  ],
  'server-at-the-top-that-serves-client': [
    { ...vite('client/'), ...api('', serving("'client/dist'")) },
    ['web: server in . at /'],
  ],
};
