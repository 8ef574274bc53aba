// Installs the package outside the checkout, from a tarball and from git, and uses it as a stranger would.
import assert from 'node:assert/strict';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { request } from 'undici';
import { freePort } from '../test/support/ports.ts';

const NOBODY = 65534;
const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'shiponce-package-'));
chmodSync(scratch, 0o755);

function folderOf(name, files) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
  return folder;
}

async function install(name, spec) {
  const cwd = folderOf(name, { 'package.json': '{ "type": "module" }' });
  const types = ['react', '@types/react', '@types/node'].map((peer) => `${peer}@${devDependencies[peer]}`);
  await execa('npm', ['install', '--prefer-offline', spec, ...types], { cwd });
  return cwd;
}

async function servesAndPublishes(installed, uid) {
  const home = mkdtempSync(join(scratch, 'home-'));
  const user = uid === undefined ? {} : { uid, gid: uid };
  if (uid !== undefined) chownSync(home, uid, uid);
  const [api, gateway] = [await freePort(), await freePort()];
  const env = { PATH: process.env.PATH, HOME: home, SHIPONCE_RUNTIME: 'process' };
  const shiponce = (args, more) =>
    execa(join(installed, 'node_modules/.bin/shiponce'), args, {
      ...user,
      cwd: home,
      extendEnv: false,
      env: { ...env, ...more },
    });

  const server = shiponce(['serve'], { SHIPONCE_API_PORT: String(api), SHIPONCE_GATEWAY_PORT: String(gateway) });
  try {
    await Promise.race([server, new Promise((resolve) => server.stdout.once('data', resolve))]);
    const page = await (await fetch(`http://127.0.0.1:${api}/`)).text();
    assert.equal((await fetch(new URL(page.match(/src="([^"]+\.js)"/)[1], `http://127.0.0.1:${api}`))).status, 200);
    const { deployment } = JSON.parse((await shiponce(['publish', app, '--json'])).stdout);
    const { body } = await request(`http://127.0.0.1:${gateway}`, { headers: { host: new URL(deployment.url).host } });
    assert.equal(await body.text(), `running as ${uid ?? process.getuid()}`);
  } finally {
    server.kill();
    await server;
  }
}

async function browserExportsLoadNoServerCode(cwd) {
  const { metafile } = await build({
    stdin: {
      contents: "export * from 'shiponce/client'; export { usePublish, PublishButton } from 'shiponce/react';",
      resolveDir: cwd,
    },
    absWorkingDir: cwd,
    platform: 'browser',
    external: ['react'],
    bundle: true,
    write: false,
    metafile: true,
  });
  const allowed =
    /^<stdin>$|shiponce\/dist\/(clients\/(sdk|react)\/|errors\/error|files\/|contract\/(statuses|operation|preview-names|failure-text))|node_modules\/(eventsource-parser|ignore|@noble\/hashes)\//;
  assert.deepEqual(
    Object.keys(metafile.inputs).filter((input) => !allowed.test(input)),
    [],
  );
}

async function typesResolve(cwd) {
  writeFileSync(
    join(cwd, 'use.ts'),
    `import { openPublisher } from 'shiponce';
    import { createClient } from 'shiponce/client';
    import { PublishButton, usePublish } from 'shiponce/react';
    const publisher = await openPublisher({ database: '', secretKey: '', orchestrator: { async deploy(claim) { claim.log(''); } } });
    // @ts-expect-error
    await publisher.publish({ project: 1 });
    // @ts-expect-error
    await createClient({ url: '', token: '' }).publish(1);
    // @ts-expect-error
    usePublish(1);
    // @ts-expect-error
    PublishButton(1);`,
  );
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  await execa(join(process.cwd(), 'node_modules/.bin/tsc'), [...options, 'use.ts'], { cwd });
}

const app = folderOf('app', {
  'package.json': '{ "scripts": { "start": "node server.js" } }',
  'server.js':
    "require('http').createServer((_, response) => response.end('running as ' + process.getuid())).listen(process.env.PORT)",
});

try {
  const packed = await execa('npm', ['pack', '--silent', '--pack-destination', scratch]);
  const specs = {
    tarball: join(scratch, packed.stdout.split('\n').at(-1)),
    git: `git+${pathToFileURL(process.cwd())}`,
  };
  const checks = Object.entries(specs).map(async ([name, spec]) => {
    const installed = await install(name, spec);
    await servesAndPublishes(installed);
    if (process.getuid() === 0) await servesAndPublishes(installed, NOBODY);
    await browserExportsLoadNoServerCode(installed);
    await typesResolve(installed);
    console.log(
      `Installed from ${name}: it serves and publishes, its browser exports stand alone, and its types resolve.`,
    );
  });
  await Promise.allSettled(checks);
  await Promise.all(checks);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
