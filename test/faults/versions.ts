import { sha256 } from '../../src/files/hash-file.js';
import { contentOf } from '../../src/sources/content.js';
import { encodeManifest, fileEntry } from '../../src/sources/manifest.js';
import { LEASE_MS } from './cluster.js';

const built = (script) => ({
  'package.json': JSON.stringify({ private: true, scripts: { build: 'sh build.sh' } }),
  'build.sh': script,
});

const app = (code) => ({
  'package.json': JSON.stringify({ private: true, scripts: { start: 'node server.js' } }),
  'shiponce.json': JSON.stringify({ replicas: 2 }),
  'server.js': code,
});

const writePage = (name) => `mkdir dist; printf ${name} >dist/index.html`;

/** Each kind serves its own name. Each build first adds that name to the file `journal`. */
const KINDS = {
  site: (name) => ({ 'index.html': name }),
  builtSite: (name, report) => built(`${report}; ${writePage(name)}`),
  slowBuild: (name, report) => built(`${report}; sleep ${(LEASE_MS * 1.5) / 1000}; ${writePage(name)}`),
  app: (name) =>
    app(`
      const answer = (_, response) => setTimeout(() => response.end('${name}'), 30);
      require('node:http').createServer(answer).listen(process.env.PORT);`),
  brokenSettings: (name) => ({ 'index.html': name, 'shiponce.json': '{' }),
  brokenBuild: (_, report) => built(`${report}; exit 1`),
  brokenApp: (name) => app(`throw new Error('${name}');`),
};

/** Files that no other version has, with the digest by which the database will know them. */
export function makeVersion(kind, name, journal) {
  const files = KINDS[kind](name, `echo ${name} >>'${journal}'`);
  const entries = Object.entries(files).map(([path, text]) => [path, fileEntry(contentOf(Buffer.from(text)))]);
  return { name, kind, files, source: sha256(encodeManifest(new Map(entries))) };
}
