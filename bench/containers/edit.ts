// Runs inside test/support/with-engines, and prints each contender's median as JSON.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import Docker from 'dockerode';
import { execa } from 'execa';
import { uploadFolder } from '../../src/clients/folder/upload-folder.js';
import { Http } from '../../src/clients/sdk/http.js';
import { spawnServer } from '../../test/support/server-process.js';
import { visit } from '../../test/support/visit.js';
import { alternate, time } from '../measure.js';

const ROUNDS = 9;
const [scratch] = process.argv.slice(2);
const docker = (...args: string[]) => execa('docker', args);
const DOCKERFILE = `FROM ${process.env.SHIPONCE_NODE_IMAGE}
WORKDIR /app
COPY package.json express.tgz ./
RUN npm install --no-audit --no-update-notifier
COPY . .
CMD ["node", "server.js"]
`;

/** Writes a version of the contender's app, and gives its folder. */
function edit(name: string, version: string): string {
  const app = join(scratch, name);
  if (mkdirSync(app, { recursive: true })) {
    copyFileSync(join(scratch, 'express.tgz'), join(app, 'express.tgz'));
    const manifest = { scripts: { start: 'node server.js' }, dependencies: { express: 'file:express.tgz' } };
    writeFileSync(join(app, 'package.json'), JSON.stringify(manifest));
    if (name !== 'node') writeFileSync(join(app, 'Dockerfile'), DOCKERFILE);
  }
  const answer = `get('/', (_, response) => response.send('${name} ${version}'))`;
  writeFileSync(
    join(app, 'server.js'),
    `require('express')().${answer}.listen(process.env.PORT ?? 3000);\nprocess.on('SIGTERM', () => process.exit());\n`,
  );
  return app;
}

async function until(isSo: () => Promise<boolean>, pauseMs = 5): Promise<void> {
  const deadline = performance.now() + 120_000;
  while (!(await isSo().catch(() => false))) {
    if (performance.now() > deadline) throw new Error('The new version was never served.');
    await delay(pauseMs);
  }
}

/** Each contender's clean-up happens before the next one's clock starts. */
const settled = (ms: number) => delay(1500, ms);

const server = await spawnServer({ SHIPONCE_DATA_DIR: join(scratch, 'data'), SHIPONCE_RUNTIME: 'docker' });
const http = new Http({ url: server.url, token: server.token });

const shiponce = (name: string) => async (round: number) => {
  const app = edit(name, String(round));
  const ms = await time(async () => {
    const { digest } = await uploadFolder(http, app);
    const { url, error } = await server.deploy(name, undefined, { source: { digest } });
    if (error) throw new Error(error.message);
    if ((await visit(url)).text !== `${name} ${round}`) throw new Error('The edit is not served.');
  });
  return settled(ms);
};

async function bare(round: number): Promise<number> {
  const app = edit('bare', String(round));
  const address = `10.99.0.${round + 2}`;
  const ms = await time(async () => {
    await docker('build', '-t', `bare:${round}`, app);
    await docker('run', '-d', '--name', 'bare', '--network', 'bare', '--ip', address, `bare:${round}`);
    await until(async () => (await (await fetch(`http://${address}:3000`)).text()) === `bare ${round}`);
  });
  await docker('rm', '-f', 'bare');
  return settled(ms);
}

/** Swarm sends requests to a task once it is healthy, which is when its state becomes `running`. */
async function swarm(round: number): Promise<number> {
  const app = edit('swarm', String(round));
  const image = `swarm:${round}`;
  const common = ['--detach', '--no-resolve-image'];
  const health = ['--health-cmd', 'wget -qO- http://127.0.0.1:3000', '--health-interval', '1s'];
  const placed = ['--constraint', 'node.role==manager', '--update-order', 'start-first', '--update-monitor', '1s'];
  const engine = new Docker();
  const ms = await time(async () => {
    await docker('build', '-t', image, app);
    // By id, so that the node does not first look for it in a registry.
    const { Id } = await engine.getImage(image).inspect();
    if (round === 0) await docker('service', 'create', ...common, ...health, ...placed, '--name', 'peer', Id);
    else await docker('service', 'update', ...common, '--image', Id, 'peer');
    await until(async () => {
      const tasks = await engine.listTasks({ filters: { service: ['peer'] } });
      return tasks.some(({ Spec, Status }) => Spec.ContainerSpec.Image === Id && Status.State === 'running');
    }, 20);
  });
  return settled(ms);
}

try {
  await docker('network', 'create', '--subnet', '10.99.0.0/24', 'bare');
  const contenders = { node: shiponce('node'), dockerfile: shiponce('dockerfile'), bare, swarm };
  console.log(JSON.stringify(await alternate(ROUNDS, contenders)));
} finally {
  await server.stop();
}
