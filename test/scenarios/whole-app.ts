import { nodeApp } from './apps.js';

/** Its volume records each start, each scheduled run, and each time that two workers were connected at once. */
const STORE = `
const fs = require('node:fs');
const version = fs.readFileSync('version', 'utf8');
const workers = new Map();
const record = (kind, text) => fs.appendFileSync('data/' + kind, text + '\\n');
const read = (kind) => (fs.existsSync('data/' + kind) ? fs.readFileSync('data/' + kind, 'utf8').trim().split('\\n') : []);
const server = require('node:http').createServer((request, response) => {
  const [, action, caller] = request.url.split('/');
  if (action === 'work') {
    workers.set(response, caller);
    if (workers.size > 1) record('overlaps', [...workers.values()].join(' and '));
    return response.on('close', () => workers.delete(response));
  }
  if (action === 'ran') record('runs', caller);
  const [starts, overlaps, runs] = ['starts', 'overlaps', 'runs'].map(read);
  response.end(JSON.stringify({ version, workers: [...workers.values()], starts, overlaps, runs }));
});
record('starts', version);
require('./wait.js')('store').then(() => server.listen(7000));
process.on('SIGTERM', () => process.exit(0));
`;

const CALL = `
exports.version = require('node:fs').readFileSync(__dirname + '/version', 'utf8');
exports.call = (path) => new Promise((resolve, reject) =>
  require('node:http')
    .get('http://store:7000' + path, { agent: false }, (response) => resolve(require('node:stream/consumers').json(response)))
    .on('error', reject));
`;

/** It calls the store late in each request, so a store that is stopped under open requests shows. */
const API = `
const { call, version } = require('./call.js');
if (version === 'crash') throw new Error('cannot start');
const server = require('node:http').createServer((request, response) => setTimeout(() => call('/').then(
  (store) => response.end(JSON.stringify({ version, store })),
  (error) => response.writeHead(500).end(error.message)), 60));
require('./wait.js')('start').then(() => server.listen(process.env.PORT));
process.on('SIGTERM', () => process.exit(0));
`;

/** It is connected to the store for as long as it lives, and takes a while to stop. */
const WORKER = `
const { call, version } = require('./call.js');
const work = () => call('/work/' + version).catch(() => setTimeout(work, 50));
work();
process.on('SIGTERM', () => setTimeout(() => process.exit(0), 300));
`;

const BUILD_SITE = `
const fs = require('node:fs');
console.log('reached build');
fs.mkdirSync('dist');
fs.writeFileSync('dist/index.html', JSON.stringify({ version: fs.readFileSync('version', 'utf8') }));
`;

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

/**
 * A built site, an API, a worker, a schedule and a private service, with no dependencies. `/` and `/api` both answer
 * with their version, and `/api` adds what the store says.
 */
export function wholeApp(version, store = version, api = {}) {
  const backend = { root: 'backend', build: 'node wait.js build' };
  const services = {
    site: { root: 'frontend', build: 'node build.js', output: 'dist' },
    api: { ...backend, path: '/api', ...api },
    mailer: { ...backend, type: 'worker', start: 'node worker.js' },
    digest: { ...backend, schedule: '* * * * *', start: 'node digest.js' },
    store: { root: 'store', type: 'private', port: 7000, volume: 'data', build: 'node wait.js build' },
  };
  return {
    'shiponce.json': JSON.stringify({ services }),
    ...within('frontend', { 'package.json': '{}', 'build.js': BUILD_SITE, version: String(version) }),
    ...within('store', { ...nodeApp(store), 'server.js': STORE }),
    ...within('backend', {
      ...nodeApp(version),
      'server.js': API,
      'call.js': CALL,
      'worker.js': WORKER,
      'digest.js': `const { call, version } = require('./call.js'); call('/ran/' + version);`,
    }),
  };
}
