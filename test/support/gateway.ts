import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { workerSettings } from '../../src/gateway/protocol.js';
import { createWorker } from '../../src/gateway/serving/create-worker.js';
import { folder } from './folders.js';
import { freePort } from './ports.js';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** A source reader over a temporary folder. A file is its content, or `{ link }`. */
export function fileStore() {
  const directory = folder();
  const manifests = new Map();
  const reads = [];
  return {
    reads,
    manifest: async (_account, digest) => manifests.get(digest) ?? Promise.reject(new Error('No such source.')),
    async localPath(_account, hash) {
      reads.push(hash);
      return join(directory, hash);
    },
    release(files, settings = {}) {
      const entries = Object.entries(files).map(([path, content]) => {
        if (typeof content.link === 'string') return [path, content];
        writeFileSync(join(directory, sha256(content)), content);
        return [path, { hash: sha256(content), size: Buffer.byteLength(content) }];
      });
      const digest = sha256(JSON.stringify(entries));
      manifests.set(digest, new Map(entries));
      return { type: 'static', files: digest, root: '', ...settings };
    },
  };
}

export async function gatewayConfig(settings = {}) {
  return { ...readConfig({ SHIPONCE_DATA_DIR: folder() }), gatewayPort: await freePort(), ...settings };
}

/** Ways to call a gateway's port. The path goes out exactly as written, and the host is `app.localhost` unless set. */
export function visitorOf(port) {
  function open(path = '/', { body, host = 'app.localhost', headers, ...options } = {}) {
    const sent = request({ host: '127.0.0.1', port, path, agent: false, headers: { host, ...headers }, ...options });
    if (body?.pipe) body.pipe(sent);
    else sent.end(body);
    return once(sent, 'response').then(([response]) => response);
  }
  return {
    port,
    open,
    async get(path, options) {
      const response = await open(path, options);
      const bytes = await buffer(response);
      return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
    },
    raw(message) {
      const socket = connect(port, '127.0.0.1');
      socket.write(message);
      return text(socket);
    },
  };
}

const AT_ROOT = { service: 'web', path: '/', stripPath: false };

export const siteTarget = (site, rest) => ({ ...AT_ROOT, type: 'site', site, earlier: [], ...rest });

export const serverTarget = (addresses, rest) => ({
  ...AT_ROOT,
  type: 'server',
  instance: addresses[0] ?? null,
  state: 'ready',
  addresses,
  failures: 0,
  ...rest,
});

/** The change that gives a project these targets. */
export function routeOf(
  targets,
  { projectId = 'app', hosts = [`${projectId}.localhost`], sleepAfterSeconds = null, ...rest } = {},
) {
  const longestFirst = targets.toSorted((a, b) => b.path.length - a.path.length);
  const route = {
    projectId,
    accountId: 'admin',
    hosts,
    expiresAt: null,
    sleepAfterSeconds,
    targets: longestFirst,
    ...rest,
  };
  return { projectId, route };
}

/** One gateway worker in this thread, with routes set by hand. */
export async function testWorker({ main, ...settings } = {}) {
  const store = fileStore();
  const config = await gatewayConfig(settings);
  const told = { wake: [], keepAwake: [], suspect: [], drained: [], warn: [] };
  const listeners = Object.keys(told).map((name) => [name, (...args) => told[name].push(args.join(': '))]);
  const worker = createWorker({ ...store, ...Object.fromEntries(listeners), challenge: async () => {}, ...main });
  await worker.configure(workerSettings(config));
  await worker.listen();
  onTestFinished(() => worker.stop());

  const route = (targets, rest) => worker.apply([routeOf(targets, rest)]);
  return {
    ...visitorOf(config.gatewayPort),
    worker,
    store,
    told,
    /** This and the next two return the instances that are draining. */
    route,
    site: (files, release, { earlier, ...rest } = {}) =>
      route([siteTarget(store.release(files, release), earlier && { earlier })], rest),
    app: (addresses, { projectId, hosts, sleepAfterSeconds, ...rest } = {}) =>
      route([serverTarget(addresses, rest)], { projectId, hosts, sleepAfterSeconds }),
  };
}

/** An app on loopback that lasts for one test. */
export async function testApp(handler, port = 0) {
  const server = createServer(handler);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { server, port: server.address().port, address: `127.0.0.1:${server.address().port}` };
}

/** An app that answers with its name and what it was sent. */
export const echoApp = (name = 'app', port = 0) =>
  testApp(async (request, response) => {
    const { method, url, headers, rawHeaders } = request;
    response.end(JSON.stringify({ name, method, url, headers, rawHeaders, body: await text(request) }));
  }, port);

/** An app that leaves each request open for the test to answer. */
export async function manualApp() {
  const app = await testApp(() => {});
  return { ...app, next: () => once(app.server, 'request').then(([, response]) => response) };
}
