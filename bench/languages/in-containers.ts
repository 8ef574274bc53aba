// Runs inside test/support/with-language-images, and prints each contender's median as JSON.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Docker from 'dockerode';
import { execa } from 'execa';
import { fastapi } from '../../test/plan/languages/apps.js';
import { spawnServer } from '../../test/support/server-process.js';
import { alternate, time } from '../measure.js';
import { publishing, ROUNDS, settled, until } from './contenders.js';

const [scratch] = process.argv.slice(2);
const docker = (...args: string[]) => execa('docker', args);
const DOCKERFILE = `FROM python:3.12
WORKDIR /app
COPY requirements.txt .
RUN pip install --break-system-packages -r requirements.txt
COPY . .
CMD ["uvicorn", "main:app", "--host", "0.0.0.0", "--port", "3000"]
`;

const pythonFiles = (version: string) => ({ 'requirements.txt': 'fastapi\nuvicorn\n', 'main.py': fastapi(version) });
const nodeFiles = (settings: object) => (version: string) => ({
  'shiponce.json': JSON.stringify({ start: 'node server.js', ...settings }),
  'server.js': `require('http').createServer((_, response) => response.end('${version}')).listen(process.env.PORT);`,
});

/** Swarm sends requests to a task once it is healthy, which is when its state becomes `running`. */
async function swarm(round: number): Promise<number> {
  const app = join(scratch, 'swarm');
  mkdirSync(app, { recursive: true });
  for (const [path, text] of Object.entries({ ...pythonFiles(String(round)), Dockerfile: DOCKERFILE })) {
    writeFileSync(join(app, path), text);
  }
  const common = ['--detach', '--no-resolve-image'];
  const health = [
    '--health-cmd',
    `bash -c 'exec 3<>/dev/tcp/127.0.0.1/3000'`,
    '--health-interval',
    '1s',
    '--health-retries',
    '60',
  ];
  const placed = ['--constraint', 'node.role==manager', '--update-order', 'start-first', '--update-monitor', '1s'];
  const engine = new Docker();
  const ms = await time(async () => {
    await docker('build', '-t', `swarm:${round}`, app);
    const { Id } = await engine.getImage(`swarm:${round}`).inspect();
    if (round === 0) await docker('service', 'create', ...common, ...health, ...placed, '--name', 'peer', Id);
    else await docker('service', 'update', ...common, '--image', Id, 'peer');
    await until(async () => {
      const tasks = await engine.listTasks({ filters: { service: ['peer'] } });
      return tasks.some(({ Spec, Status }) => Spec.ContainerSpec.Image === Id && Status.State === 'running');
    }, 20);
  });
  return settled(ms);
}

const serverWith = (name: string, SHIPONCE_NODE_IMAGE?: string) =>
  spawnServer({ SHIPONCE_DATA_DIR: join(scratch, name), SHIPONCE_RUNTIME: 'docker', SHIPONCE_NODE_IMAGE });
const [server, onOne] = [await serverWith('two'), await serverWith('one', 'node:24-slim')];
const withBuild = nodeFiles({ build: 'cp server.js built.js' });
try {
  const contenders = {
    fastapi: publishing(server, 'fastapi', pythonFiles, '/api/status'),
    swarm,
    node: publishing(server, 'node', nodeFiles({})),
    nodeOnOne: publishing(onOne, 'node', nodeFiles({})),
    built: publishing(server, 'built', withBuild),
    builtOnOne: publishing(onOne, 'built', withBuild),
  };
  console.log(JSON.stringify(await alternate(ROUNDS, contenders)));
} finally {
  await Promise.all([server.stop(), onOne.stop()]);
}
