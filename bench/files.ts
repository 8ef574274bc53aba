import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spawnServer } from '../test/support/server-process.js';
import { visit } from '../test/support/visit.js';
import { alternate, type Row, time } from './measure.js';

const FILES = 100_000;

const SERVER = `
const fs = require('node:fs');
require('node:http').createServer((request, response) => {
  if (request.url === '/') return response.end();
  if (request.url === '/fill') {
    fs.mkdirSync('uploads');
    for (let n = 0; n < ${FILES}; n++) fs.writeFileSync('uploads/' + n + '.jpg', 'picture ' + n);
  }
  response.end(fs.readFileSync('version') + ' ' + (fs.existsSync('uploads') ? fs.readdirSync('uploads').length : 0));
}).listen(process.env.PORT);`;

/** Republishing an app that has many uploads and no setting, on the process runtime. */
export default async function (): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(root, 'data') });

  async function publish(project: string, version: number, files: number): Promise<number> {
    const app = {
      'package.json': '{"scripts":{"start":"node server.js"}}',
      'server.js': SERVER,
      version: `${version}`,
    };
    let url = '';
    const ms = await time(async () => ({ url } = await server.deploy(project, app)));
    const { text } = await visit(url, version === 0 && files > 0 ? '/fill' : '/count');
    if (text !== `${version} ${files}`) throw new Error(`${project} serves "${text}", not "${version} ${files}"`);
    return ms;
  }

  const restart = (project: string) =>
    time(async () => {
      const { body } = await server.api('POST', `/v1/projects/${project}/restart`, {});
      const { error } = await server.finished(body.deployment.id);
      if (error) throw new Error(error.message);
    });

  try {
    await publish('none', 0, 0);
    await publish('many', 0, FILES);
    const first = await publish('many', 1, FILES);
    const { many, none } = await alternate(5, {
      many: (round) => publish('many', round + 2, FILES),
      none: (round) => publish('none', round + 2, 0),
    });
    const restarts = await alternate(5, { many: () => restart('many'), none: () => restart('none') });
    const peer = { name: 'with none', value: none };
    return [
      { work: 'republish an app with 100,000 uploads', unit: 'ms', ours: many, peer, goal: { atMost: 2 } },
      { work: 'the one republish that first finds them', unit: 'ms', ours: first, peer },
      {
        work: 'restart it, which hands them over and takes no snapshot',
        unit: 'ms',
        ours: restarts.many,
        peer: { ...peer, value: restarts.none },
      },
    ];
  } finally {
    await server.stop();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
