import { createRequire } from 'node:module';
import { expect } from 'vitest';
import { visit } from '../support/visit.js';

const SERVER = `
const fs = require('node:fs');
const boot = require('node:crypto').randomUUID();
const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : null);
const write = (path, text) => (fs.mkdirSync(require('node:path').dirname(path), { recursive: true }), fs.writeFileSync(path, text));
async function main() {
  await eval(read('at-start.js') ?? '');
  require('node:http').createServer(async (request, response) => {
    let script = '';
    for await (const chunk of request) script += chunk;
    response.end(JSON.stringify((await eval(script)) ?? null));
  }).listen(process.env.PORT);
}
process.on('SIGTERM', () => process.exit(0));
main();`;

/** An app that runs the scripts which its test posts to it. It runs `at-start.js` before it listens. */
export const scriptedApp = (version, files = {}, settings = undefined) => ({
  'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
  'server.js': SERVER,
  version: String(version),
  ...(settings && { 'shiponce.json': JSON.stringify(settings) }),
  ...files,
});

export const BETTER_SQLITE = createRequire(import.meta.url).resolve('better-sqlite3');

/** Drives the project `shop` on a server, which `use` replaces after a restart. */
export function shopOn(first) {
  let server = first;
  let url;
  async function ask(script) {
    const { status, text } = await visit(url, '/', { method: 'POST', body: script });
    if (status !== 200) throw new Error(`The app answered ${status}`);
    return JSON.parse(text);
  }
  async function settled(deployment) {
    expect(deployment.error).toBeNull();
    url = deployment.url ?? url;
    return deployment;
  }
  const change = async (action, body = {}) =>
    settled(await server.finished((await server.api('POST', `/v1/projects/shop/${action}`, body)).body.deployment.id));
  return {
    ask,
    change,
    use(next) {
      server = next;
    },
    publish: async (...app) => settled(await server.deploy('shop', scriptedApp(...app))),
    read: (...paths) => ask(`${JSON.stringify(paths)}.map(read)`),
    log: async ({ id }) => (await server.api('GET', `/v1/deployments/${id}/logs`)).body,
    async crash() {
      const boot = await ask(`setTimeout(() => process.kill(process.pid, 'SIGKILL'), 20), boot`);
      await expect.poll(() => ask('boot').catch(() => boot)).not.toBe(boot);
    },
  };
}

export const HELD = 'so visitors are held';

/** With no setting, every kind of write outlasts a crash, a publish and a rollback, and no old file shadows a new one. */
export async function keepsWhatItWrites(server) {
  const shop = shopOn(server);
  const release = (version) => ({
    'data.json': 'seed 1',
    'gone.json': 'seed 1',
    'uploads/sample.txt': `sample ${version}`,
    'uploads/removed.txt': 'seed 1',
    'lib/index.js': `code ${version}`,
    'config.html': `version ${version} on PORT`,
    'at-start.js': `write('config.html', read('config.html').replace('PORT', 'a port')); write('app.log', 'started'); write('dist/built.js', '${version}')`,
  });
  await shop.publish(0, release(0));
  await shop.ask(`write('node_modules/.cache/a', ''); write('.next/cache/page.html', ''); write('logs/today', '')`);
  const first = await shop.publish(1, release(1));
  expect(await shop.log(first)).not.toContain(HELD);

  await shop.ask(`
    write('data.json', 'edited'); fs.rmSync('gone.json'); write('uploads/a.html', 'a'); fs.rmSync('uploads/removed.txt');
    fs.mkdirSync('incoming'); write('lib/notes.json', 'beside code'); write('app.db', 'pages'); write('app.db-wal', 'log')`);
  const paths = ['data.json', 'gone.json', 'uploads/a.html', 'uploads/removed.txt', 'lib/notes.json'];
  const kept = ['edited', null, 'a', null, 'beside code'];
  await shop.crash();
  expect(await shop.read(...paths)).toEqual(kept);
  expect(await shop.ask(`read(fs.realpathSync('app.db') + '-wal')`)).toBe('log');

  await shop.ask(`write('next', 'renamed'); fs.renameSync('next', 'data.json'); write('uploads/b', 'b')`);
  await shop.ask(`for (const folder of [require('node:os').tmpdir(), 'incoming']) {
    write(folder + '/' + boot, 'b'); fs.renameSync(folder + '/' + boot, 'uploads/b') }`);
  kept[0] = 'renamed';
  const second = await shop.publish(2, { ...release(2), 'data.json': 'seed 2' });
  expect(second.warnings).toMatchObject([
    { code: 'app_files_kept', message: expect.stringContaining('of data.json,') },
  ]);
  const published = ['uploads/sample.txt', 'lib/index.js', 'config.html', 'dist/built.js'];
  expect(await shop.read(...paths, 'uploads/b')).toEqual([...kept, 'b']);
  expect(await shop.read(...published)).toEqual(['sample 2', 'code 2', 'version 2 on a port', '2']);

  await shop.ask(`write('data.json', 'latest')`);
  kept[0] = 'latest';
  await shop.change('rollback', { deploymentId: first.id });
  expect(await shop.read(...paths, 'uploads/b')).toEqual([...kept, 'b']);
  expect(await shop.read(...published)).toEqual(['sample 1', 'code 1', 'version 1 on a port', '1']);
  return shop;
}

/** `volume` takes over what the app has written, names files and folders, and stays when it is left out. */
export async function declaresVolumes(server) {
  const shop = shopOn(server);
  const seeds = { 'db/data.json': '10', 'store/a.txt': 'a 1' };
  await shop.publish(1, seeds);
  await shop.ask(`write('store/linked', 'first')`);
  await shop.crash();
  await shop.ask(`write('logs/today', 'a line'); write('db/data.json', '11')`);

  const more = { ...seeds, 'store/a.txt': 'a 2', 'store/b.txt': 'b' };
  await shop.publish(2, more, { volume: ['store', 'logs', 'db/data.json'], release: 'echo migrated >> store/linked' });
  const paths = ['store/linked', 'store/a.txt', 'store/b.txt', 'logs/today', 'db/data.json'];
  expect(await shop.read(...paths)).toEqual(['firstmigrated\n', 'a 2', 'b', 'a line', '11']);

  await shop.ask(`write('logs/today', 'two lines')`);
  await shop.publish(3, more);
  expect(await shop.read(...paths)).toEqual(['firstmigrated\n', 'a 2', 'b', 'two lines', '11']);
}

/** A request that the old version answers after the switch writes its first file, of which the new one has an empty copy. */
export async function keepsALateWrite(server) {
  const shop = shopOn(server);
  await shop.publish(1);
  const late = shop.ask(`
    globalThis.waiting = true;
    new Promise((resolve) => { globalThis.resolve = resolve }).then(() => write('app.db', 'late'))`);
  await expect.poll(() => shop.ask('globalThis.waiting')).toBe(true);
  // Only this request can reach the old version after the switch.
  const controller = await shop.ask(
    `require('node:http').createServer((_, response) => response.end(resolve())).listen(0).address().port`,
  );
  await shop.publish(2, { 'at-start.js': `if (!read('app.db')) write('app.db', 'empty')` });
  expect(await shop.read('version', 'app.db')).toEqual(['2', 'empty']);
  await fetch(`http://127.0.0.1:${controller}`);
  await late;
  await expect.poll(() => shop.read('version', 'app.db')).toEqual(['2', 'late']);
}
