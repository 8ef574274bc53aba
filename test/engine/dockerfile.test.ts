import { expect, test } from 'vitest';
import { APP, evaluate, keeping, processesWith, testRuntime, workName } from '../runtimes/conformance-rig.js';
import { BASE, DOCKER, docker } from './engine.js';

const asImage = { start: undefined };
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const imagesOf = ({ installationId }, ...flags) =>
  docker('images', '-q', ...flags, '--filter', `label=shiponce.installation=${installationId}`);

const withRegistry = test.runIf(process.env.SHIPONCE_REGISTRY);

test('layers are cached within a project only, and files saved on Windows build alike', async () => {
  const rig = await testRuntime(DOCKER);
  const Dockerfile = `# syntax=docker/dockerfile:1\nFROM ${BASE}\nARG SHOWN\nRUN echo "ran $SHOWN$HIDDEN" \\\n  # why\n  && mkdir /app\nCOPY . /app\nRUN echo files $(cd /app && find . -type f | sort)\n`;
  const ignore = '*.log\nprivate\n!private/kept\n';
  const files = {
    Dockerfile,
    '.dockerignore': ignore,
    'a.log': '',
    'B.LOG': '',
    'deep/c.log': '',
    'private/key': '',
    'private/kept': '',
  };
  const env = { SHOWN: 'shown', HIDDEN: 'hidden' };
  const listing = '\nfiles ./B.LOG ./Dockerfile ./deep/c.log ./private/kept\n';

  await rig.build(files, {}, { env });
  expect(rig.log).toContain('\nran shown\n');
  expect(rig.log).toContain(listing);
  await rig.build({ ...files, Dockerfile: windows(Dockerfile), '.dockerignore': windows(ignore) }, {}, { env });
  expect(rig.log).not.toContain('\nran shown\n');
  expect(rig.log).toContain(listing);
  await rig.build(files, {}, { env, projectId: 'another' });
  expect(rig.log).toContain('\nran shown\n');
});

test('an image that starts as root, binds port 80 and drops its rights runs, and a named user can write its volume', async () => {
  const rig = await testRuntime(DOCKER);
  const root = `FROM ${BASE}\nCOPY app.js /\nEXPOSE 80\nCMD mkdir /cache && chown node /cache && exec su node -c 'PATH=/usr/local/bin node /app.js'`;
  const built = await rig.build({ ...APP, Dockerfile: root });
  expect(built.port).toBe(80);
  const address = await rig.healthy(await rig.start(built, { ...asImage, volume: '/data' }));
  expect(await evaluate(address, `fs.writeFileSync('/cache/x', ''); process.getuid()`)).toBe(1000);

  const named = await rig.build({
    ...APP,
    Dockerfile: `FROM ${BASE}\nCOPY app.js /\nUSER node\nCMD ["node", "app.js"]`,
  });
  const second = await rig.healthy(await rig.start(named, { ...asImage, volume: '/data' }));
  expect(await evaluate(second, `fs.writeFileSync('/data/x', ''); fs.readdirSync('/data')`)).toEqual(['x']);
});

test("BuildKit builds the admin's Dockerfiles that need it, and its output stays whole", async () => {
  const rig = await testRuntime(DOCKER);
  const Dockerfile = `FROM ${BASE}\nCOPY --chmod=700 app.js /\nRUN stat -c mode-%a /app.js; printf sec; sleep 0.2; printf 'ret\\n'`;
  await rig.build({ ...APP, Dockerfile });
  expect(rig.log).toContain('mode-700\nsecret\n');
  await expect(rig.build({ ...APP, Dockerfile: `${Dockerfile}\nRUN exit 9` })).rejects.toMatchObject({
    code: 'build_failed',
    message: expect.stringMatching(/exit 9/),
  });
});

test.each([
  ['classic', 'COPY'],
  ['BuildKit', 'COPY --chmod=644'],
])('cancelling ends a %s RUN step', async (_, copy) => {
  const rig = await testRuntime(DOCKER);
  const marker = workName();
  const cancel = new AbortController();
  const Dockerfile = `FROM ${BASE}\n${copy} app.js /\nRUN trap '' TERM; printf 'hold' >&2; sleep 0.1; echo ing >&2; sleep 600; echo ${marker}`;
  const building = rig.build({ ...APP, Dockerfile }, {}, { signal: cancel.signal });
  await expect.poll(() => rig.log).toContain('holding');
  expect(processesWith(marker)).not.toEqual([]);
  cancel.abort(new Error('cancelled'));
  await expect(building).rejects.toThrow('cancelled');
  await expect.poll(() => processesWith(marker), { interval: 250 }).toEqual([]);
});

test('failures name their cause', async () => {
  const rig = await testRuntime({ ...DOCKER, SHIPONCE_NODE_IMAGE: '127.0.0.1:5000/no-such-node:1' });
  await expect(rig.build({ Dockerfile: `FROM ${BASE}\nRUN exit 5` })).rejects.toThrow(/exit 5.*non-zero code: 5/);
  expect(rig.log).toBe(`> FROM ${BASE}\n> RUN exit 5\n`);
  const misspelt = `# app\n\nFROM ${BASE}\nRUN true \\\n  && true\nCOPPY a b`;
  await expect(rig.build({ Dockerfile: misspelt })).rejects.toThrow(/line 6: unknown instruction/);
  await expect(rig.build({ Dockerfile: 'FROM 127.0.0.1:5000/no-such-base' })).rejects.toThrow('could not be pulled');
  await expect(rig.build(APP)).rejects.toMatchObject({
    code: 'image_unavailable',
    message: expect.stringContaining('SHIPONCE_NODE_IMAGE'),
  });
  await expect(rig.start(await rig.build({ Dockerfile: `FROM ${BASE}` }), asImage)).rejects.toThrow(
    'End the Dockerfile with CMD',
  );
});

withRegistry('a missing Node image is pulled', async () => {
  const image = `${process.env.SHIPONCE_REGISTRY}/node:${workName()}`;
  await docker('tag', BASE, image);
  await docker('push', image);
  await docker('rmi', image);
  const rig = await testRuntime({ ...DOCKER, SHIPONCE_NODE_IMAGE: image });
  expect(await rig.build(APP)).toHaveProperty('artifact');
  expect(rig.log).toContain(`Pulling ${image}`);
});

withRegistry(
  "another account's Dockerfile builds in stages, but cannot make the engine read or fetch for it",
  async () => {
    const rig = await testRuntime(DOCKER);
    const build = (Dockerfile) => rig.build({ ...APP, Dockerfile }, {}, { trust: 'tenant' });
    await build(
      `ARG IMAGE=${BASE}\nFROM \${IMAGE} AS First\nADD app.js /\nFROM first\nCOPY --from=First /app.js /copy.js`,
    );

    const [id] = await imagesOf(rig);
    const byProjectToken = rig.build({ Dockerfile: `FROM ${id}` }, {}, { trust: 'admin-account' });
    await expect(byProjectToken).rejects.toMatchObject({ code: 'dockerfile_refused' });
    for (const Dockerfile of [
      `FROM ${BASE}\nCOPY --from=sha256:${id} /app.js /`,
      `FROM ${process.env.SHIPONCE_REGISTRY}/node`,
    ]) {
      await expect(build(Dockerfile)).rejects.toMatchObject({ code: 'dockerfile_refused' });
    }
  },
);

test('a sweep bounds the cache, keeps the newest, and takes all of a deleted project', async () => {
  const rig = await testRuntime(DOCKER);
  const failing = (step) => ({ Dockerfile: `FROM ${BASE}\nENV STEP=${step}\nCOPY missing /` });
  for (let step = 0; step < 8; step++) await expect(rig.build(failing(step))).rejects.toThrow('missing');
  for (const key of 'abc') await rig.build(APP, { dependencies: { key, files: [], steps: [] } });
  await rig.runtime.artifacts.sweep(keeping({ projectIds: new Set([rig.projectId]) }));
  expect(await imagesOf(rig)).toHaveLength(6 + 2);
  await rig.runtime.artifacts.sweep(keeping());
  expect(await imagesOf(rig, '--all')).toEqual([]);
});

test('long and accented names, and large files, go into a build and come out of it whole', async () => {
  const rig = await testRuntime(DOCKER);
  const site = {
    'index.html': '',
    [`${'é'.repeat(100)}/${'ü'.repeat(100)}.txt`]: 'long',
    'large.txt': 'x'.repeat(2 ** 20 + 1),
  };
  await rig.build(site, { outputs: [''] });
  expect(rig.site).toEqual(site);
});
