import { expect, test } from 'vitest';
import { newId } from '../../src/database/ids.js';
import { APP, evaluate, node, shell, testRuntime } from './conformance-rig.js';

export const PEERS = [{ name: 'cache', port: 6379 }];
export const CACHE = { name: 'cache', type: 'private', port: 6379, start: node('cache.js') };

/** An app with a private service that names its port in its code, and answers anything with its WHO. */
export const WITH_CACHE = {
  ...APP,
  'cache.js': `require('node:net').createServer((socket) => {
    socket.on('error', () => {}).once('data', () => socket.end('HTTP/1.0 200 OK\\r\\n\\r\\n' + process.env.WHO));
  }).listen(6379);`,
};

/** JavaScript that asks the cache who it is. */
export const ask = (where = `6379, 'cache'`) =>
  `require('node:stream/consumers').text(require('node:net').connect(${where}, function () { this.write('?') })).then((text) => text.split('\\n').pop())`;

/** What every runtime does alike for workers and private services. */
export function services(settings) {
  test('a worker has no port, and shares an artifact and a volume with another service', async () => {
    const rig = await testRuntime(settings);
    const worker = `require('fs').writeFileSync('data/port', String(process.env.PORT)); setInterval(() => {}, 1000)`;
    const built = await rig.build({ ...APP, 'worker.js': worker, 'data/seed': 'seed' });
    await rig.seed(built, { volume: 'data' });
    const [web, mailer] = await Promise.all([
      rig.start(built, { volume: 'data' }),
      rig.start(built, { name: 'mailer', type: 'worker', volume: 'data', start: node('worker.js') }),
    ]);
    const [address, none] = await Promise.all([web, mailer].map(rig.healthy));
    expect(none).toBeUndefined();
    expect(await rig.runtime.running.inspect(mailer.name)).toMatchObject({
      service: 'mailer',
      running: true,
      addresses: [],
    });
    const read = `['seed', 'port'].map((name) => fs.readFileSync('data/' + name, 'utf8'))`;
    await expect.poll(() => evaluate(address, read)).toEqual(['seed', 'undefined']);
  });

  test('what ends at its start gets advice that fits', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build(APP);
    const cases = [
      [{ type: 'worker', start: shell('true') }, /worker ended \(exit code 0\).*"schedule"/],
      [{ start: { argv: ['no-such-program'], cwd: '' } }, /command was not found/],
      [{ start: node('missing.js') }, /module or file that it loads is missing/],
    ];
    const check = async ([service, advice]) => {
      const error = await rig.healthy(await rig.start(built, service)).catch((thrown) => thrown);
      expect(error).toMatchObject({ code: 'start_failed', message: expect.stringMatching(advice) });
      expect(error.message).not.toContain('PORT');
    };
    await Promise.all(cases.map(check));
  });

  test('a private service is reached by name by its own project alone, also after it restarts', async () => {
    const rig = await testRuntime(settings);
    const built = await rig.build(WITH_CACHE);
    const [mine, theirs] = [{ peers: PEERS }, { peers: PEERS, projectId: newId('p') }];
    const specs = await Promise.all([
      rig.start(built, CACHE, { ...mine, env: { WHO: 'mine' } }),
      rig.start(built, CACHE, { ...theirs, env: { WHO: 'theirs' } }),
      rig.start(built, { start: shell('NODE_OPTIONS=--no-warnings node app.js') }, mine),
      rig.start(built, {}, { ...theirs, env: { CACHE_URL: 'its own' } }),
      rig.start(built, {}, { projectId: newId('p') }),
    ]);
    const [, , web, theirWeb, stranger] = await Promise.all(specs.map(rig.healthy));

    const get = (url) => `fetch(${url}).then((response) => response.text())`;
    await expect.poll(() => evaluate(web, ask())).toBe('mine');
    for (const code of [
      ask('process.env.CACHE_PORT, process.env.CACHE_HOST'),
      get(`'http://cache:6379'`),
      get(`process.env.CACHE_URL.replace('redis:', 'http:')`),
    ])
      expect(await evaluate(web, code)).toBe('mine');
    // The scheme follows from the port.
    expect(await evaluate(web, 'process.env.CACHE_URL')).toMatch(/^redis:\/\//);
    await expect.poll(() => evaluate(theirWeb, ask())).toBe('theirs');
    expect(await evaluate(theirWeb, 'process.env.CACHE_URL')).toBe('its own');
    expect(await evaluate(stranger, `Object.keys(process.env).filter((name) => /^CACHE/.test(name))`)).toEqual([]);

    // Another process takes over, as after a restart of the server.
    const { running } = await rig.open();
    await running.stop(specs[0].name, 0);
    const again = rig.specOf(built, CACHE, { ...mine, env: { WHO: 'restarted' } });
    await running.start(again);
    await rig.healthy(again);
    await expect.poll(() => evaluate(web, ask())).toBe('restarted');

    rig.log = '';
    await running.run(rig.specOf(built, CACHE, mine), node('-e', `${ask()}.then(console.log)`));
    expect(rig.log).toBe('restarted\n');
    // The variables alone are enough, as they must be for other languages.
    await running.run(
      rig.specOf(built, {}, mine),
      shell(
        `unset PRIVATE_SERVICES; node -e 'fetch(process.env.CACHE_URL.replace("redis:", "http:")).then((r) => r.text()).then(console.log)'`,
      ),
    );
    expect(rig.log).toBe('restarted\nrestarted\n');
  });
}
