import { networkInterfaces } from 'node:os';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { newId } from '../../src/database/ids.js';
import { APP, evaluate, keeping, node, testRuntime, workName } from '../runtimes/conformance-rig.js';
import { CACHE, PEERS, WITH_CACHE } from '../runtimes/conformance-services.js';
import { BASE, docker, networksOf } from './engine.js';
import { hostListener, probe, reached } from './neighbours.js';

/** Makes an image that is only on the engine, and gives its id. */
async function localImage(name, ...changes) {
  const [container] = await docker('create', BASE, 'true');
  const [id] = await docker('commit', ...changes.flatMap((change) => ['--change', change]), container, name);
  await docker('rm', container);
  onTestFinished(() => execa('docker', ['rmi', name], { reject: false }).then(() => {}));
  return id;
}

const saying = (word) =>
  `CMD ${JSON.stringify(['node', '-e', `require('http').createServer((_, response) => response.end('{"value":"${word}"}')).listen(8080)`])}`;

/** What both runtimes with containers do alike. */
export function containerConformance(settings) {
  const swarm = settings.SHIPONCE_RUNTIME === 'swarm';

  test("a project's network lets its own containers meet, leads nowhere else, and goes when they do", async () => {
    const hostPort = await hostListener();
    const rig = await testRuntime(settings);
    const built = await rig.build(WITH_CACHE);
    const mine = { trust: 'tenant', peers: PEERS };
    const specs = await Promise.all([
      rig.start(built, CACHE, mine),
      rig.start(built, { replicas: 2 }, mine),
      rig.start(built, {}, { ...mine, projectId: newId('p') }),
      rig.start(built, {}, { projectId: newId('p') }),
    ]);
    const [cache, , tenant, admin] = await Promise.all(specs.map(rig.healthy));
    const { addresses: replicas } = await rig.runtime.running.inspect(specs[1].name);
    expect(new Set(replicas.map((address) => address.split(':')[0])).size).toBe(swarm ? 2 : 1);
    expect(await networksOf(rig)).toHaveLength(2);

    const lookUp = `require('dns').promises.lookup('cache').then(({ address }) => address)`;
    for (const replica of replicas) await expect.poll(() => evaluate(replica, lookUp)).toMatch(/^10\./);
    const ip = await evaluate(replicas[0], lookUp);
    const targets = { nameApp: 'cache:6379', insideApp: `${ip}:6379`, checkedApp: cache };
    const gateway = networkInterfaces()['shiponce-a']?.[0].address;
    const script = probe({ ...targets, host: swarm ? process.env.SHIPONCE_REGISTRY : `${gateway}:${hostPort}` });
    const [byTenant, byAdmin, ...byOwn] = await Promise.all(
      [tenant, admin, ...replicas].map(async (address) => reached(await evaluate(address, script))),
    );
    expect([byTenant, byAdmin]).toEqual([[], ['host']]);
    for (const names of byOwn) expect(names).toEqual(['nameApp', 'insideApp']);

    await Promise.all(specs.map(({ name }) => rig.runtime.running.stop(name, 0)));
    await expect.poll(() => rig.runtime.artifacts.sweep(keeping()).then(() => networksOf(rig))).toEqual([]);
  });

  test('an image is pinned: a moved tag, a backup and a sweep change nothing that is not theirs to change', async () => {
    const rig = await testRuntime(settings);
    const { artifacts } = rig.runtime;
    const image = `local/${newId('i')}:1`;
    const pin = (options) => rig.build({}, { type: 'image', image }, options);
    const says = async (built) =>
      evaluate(await rig.healthy(await rig.start(built, { start: undefined, replicas: 2 })), '');

    const identity = await localImage(image, 'EXPOSE 8080', saying('one'));
    const [first, twin] = [await pin(), await pin()];
    expect([first, twin]).toMatchObject(Array(2).fill({ identity, port: 8080 }));
    const moved = await localImage(image, 'EXPOSE 8080', saying('two'));
    const second = await pin();
    expect(second.identity).toBe(moved);

    await artifacts.sweep(keeping({ artifacts: new Set([first.artifact]) }));
    expect(await Promise.all([first, twin, second].map(({ artifact }) => artifacts.has(artifact)))).toEqual([
      true,
      false,
      false,
    ]);
    expect(await docker('images', '-q', '--no-trunc', image)).toEqual([moved]);

    const backup = await buffer(await artifacts.export(first.artifact));
    await artifacts.sweep(keeping());
    expect(await artifacts.has(first.artifact)).toBe(false);
    await artifacts.import(first.artifact, Readable.from([backup]));
    expect(await says(first)).toBe('one');

    for (const refused of [moved, '--all', '127.0.0.1:5000/private']) {
      const building = rig.build({}, { type: 'image', image: refused }, { trust: 'tenant' });
      await expect(building).rejects.toMatchObject({ code: 'image_refused' });
    }
  });

  test('an image that starts as root, as database images do, takes over its volume and drops its privileges', async () => {
    const rig = await testRuntime(settings);
    const entry = `set -e
      chown -R node:node /var/db; chmod 700 /var/db
      exec node -e "process.setgroups([]); process.setgid(1000); process.setuid(1000); require('/app.js')"`;
    const Dockerfile = `FROM ${BASE}\nCOPY app.js entry /\nRUN mkdir -p /var/db\nVOLUME /var/db\nENTRYPOINT ["sh", "/entry"]\nEXPOSE 80`;
    const built = await rig.build({ ...APP, entry, Dockerfile });
    const append = `fs.appendFileSync('/var/db/starts', process.getuid() + ' '); fs.readFileSync('/var/db/starts', 'utf8')`;
    for (const starts of ['1000 ', '1000 1000 ']) {
      const spec = await rig.start(built, {
        name: 'db',
        type: 'private',
        start: undefined,
        volume: '/var/db',
        healthPath: '/',
      });
      expect(await evaluate(await rig.healthy(spec), append)).toBe(starts);
      await rig.runtime.running.stop(spec.name, 5);
    }
  });

  test('a name shows project and service whatever the labels of the image, and an earlier instance is still managed', async () => {
    const rig = await testRuntime(settings);
    const { running } = rig.runtime;
    const old = workName();
    const Dockerfile = `FROM ${BASE}\nLABEL shiponce.instance=${old} shiponce.service=forged shiponce.port=1\nCOPY app.js /`;
    const built = await rig.build({ ...APP, Dockerfile });
    const service = {
      name: 'a-service-with-a-very-long-name',
      type: 'worker',
      start: node('-e', 'setInterval(() => {}, 1000)'),
    };
    const spec = await rig.start(built, service, { title: 'Café "Shop" — with a very long name too' });
    const label = `label=shiponce.installation=${rig.installationId}`;
    const names = swarm ? ['service', 'ls', '--format', '{{.Name}}'] : ['ps', '--format', '{{.Names}}'];
    expect(await docker(...names, '--filter', label)).toEqual([
      expect.stringMatching(/^shiponce_cafe-shop-with-a-ver_a-service-with-a-ver_\w{12}$/),
    ]);

    const labels = [`installation=${rig.installationId}`, `project=${rig.projectId}`, 'port=3000'].map(
      (each) => `shiponce.${each}`,
    );
    const named = [
      '--detach',
      '--name',
      `shiponce-app-${old}`,
      '--env=PORT=3000',
      ...labels.map((each) => `--label=${each}`),
    ];
    const asService = [
      ...['service', 'create', ...named, ...labels.map((each) => `--container-label=${each}`)],
      ...[
        '--endpoint-mode=dnsrr',
        '--publish=mode=host,target=3000',
        `${process.env.SHIPONCE_REGISTRY}/${built.artifact}`,
      ],
    ];
    await rig.healthy(spec);
    await docker(...(swarm ? asService : ['run', ...named, '--network=shiponce-a', built.artifact]), 'node', 'app.js');
    const address = await rig.healthy({ name: old, service: { type: 'web' } });
    expect((await running.list()).sort((a, b) => a.service.localeCompare(b.service))).toMatchObject([
      { name: spec.name, service: service.name, addresses: [] },
      { name: old, service: 'web', projectId: rig.projectId, running: true, addresses: [address] },
    ]);
    await expect.poll(() => rig.output({ name: old })).toBe('started\n');
    await running.stop(old, 0);
    expect(await running.list()).toMatchObject([{ name: spec.name, running: true }]);
  });
}
