import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { execa } from 'execa';
import { nodeTransport } from '../src/clients/cli/node-transport.js';
import { createClient } from '../src/clients/sdk/index.js';
import { bin, spawnServer } from '../test/support/server-process.js';
import { alternate, type Row, time } from './measure.js';

type Server = Awaited<ReturnType<typeof spawnServer>>;

/** The CLI's start, each agent tool, and 1,000 clients following one build. */
export default async function (): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'shiponce-bench-'));
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(root, 'data') });
  try {
    return [...(await cliStart(server)), ...(await agentTools(server)), await followers(server, root)];
  } finally {
    await server.stop();
    rmSync(root, { recursive: true, force: true });
  }
}

async function cliStart({ url, token }: Server): Promise<Row[]> {
  const env = { SHIPONCE_URL: url, SHIPONCE_TOKEN: token };
  const node = (args: string[]) => () => time(() => execa(process.execPath, args, { env }));
  const ms = await alternate(15, {
    empty: node(['-e', '']),
    version: node([bin, '--version']),
    list: node([bin, 'list']),
  });
  const peer = { name: 'empty Node start', value: ms.empty };
  return [
    { work: 'shiponce --version', unit: 'ms', ours: ms.version, peer },
    { work: 'shiponce list', unit: 'ms', ours: ms.list, peer },
  ];
}

async function agentTools(server: Server): Promise<Row[]> {
  const agent = new Client({ name: 'bench', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${server.token}` } };
  await agent.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.url), { requestInit }));
  const project = 'agent';
  const page = (text: string) => ({ 'index.html': text });
  let edits = 0;
  const deploy = () => server.deploy(project, page(`edit ${edits++}`));
  const tool = (name: string, input: () => Promise<Record<string, unknown>>) => async () => {
    const request = { name, arguments: await input() };
    return time(async () => {
      const { isError, content } = await agent.callTool(request);
      if (isError) throw new Error(`${name}: ${JSON.stringify(content)}`);
    });
  };
  const { id: deploymentId } = await deploy();
  const inputs = {
    publish: async () => ({ project, files: page(`edit ${edits++}`) }),
    rollback: () => deploy().then(() => ({ project })),
    wait_for_deployment: async () => ({ deploymentId: (await deploy()).id }),
    cancel_deployment: async () => ({ deploymentId }),
    get_status: async () => ({ project }),
    get_logs: async () => ({ project }),
    list_projects: async () => ({}),
    list_deployments: async () => ({ project }),
  };
  const { api, ...tools } = await alternate<string>(11, {
    api: () => time(() => server.api('GET', `/v1/projects/${project}`)),
    ...Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, tool(name, input)])),
  });
  await agent.close();
  const peer = { name: 'one API read', value: api };
  return Object.entries(tools).map(([name, ours]) => ({ work: `agent tool ${name}`, unit: 'ms', ours, peer }));
}

/** From the release of a held build, which then prints 200 lines, until its last follower has heard the end. */
async function followers(server: Server, root: string): Promise<Row> {
  const client = createClient({ ...server, transport: nodeTransport });
  mkdirSync(join(root, 'gates'));
  const followed = (count: number) => async (round: number) => {
    const gate = join(root, 'gates', `${count}-${round}`);
    const build = `const fs = require('fs'); const timers = require('timers/promises');
      (async () => {
        console.log('held');
        while (!fs.existsSync(${JSON.stringify(gate)})) await timers.setTimeout(5);
        for (let line = 1; line <= 200; line++) await timers.setTimeout(5, console.log('line', line));
        fs.mkdirSync('dist'); fs.writeFileSync('dist/index.html', 'hi');
      })()`;
    const files = { 'package.json': '{ "scripts": { "build": "node build.cjs" } }', 'build.cjs': build };
    const { id } = (await server.publish('followed', files)).body.deployment;
    const held: Promise<unknown>[] = [];
    const ends = Array.from({ length: count }, async () => {
      let log = '';
      let hear: (text: string) => void;
      held.push(
        new Promise((resolve) => {
          hear = (text) => {
            log += text;
            if (text.includes('held')) resolve(null);
          };
        }),
      );
      const { shipped } = await client.follow(id, { onEvent: (event) => event.type === 'log' && hear(event.text) });
      if (!shipped || log.match(/^line \d+$/gm)?.length !== 200) throw new Error(`A follower heard:\n${log}`);
    });
    const ended = Promise.all(ends);
    await Promise.race([Promise.all(held), ended]);
    writeFileSync(gate, '');
    return time(() => ended);
  };
  const { one, thousand } = await alternate(3, { one: followed(1), thousand: followed(1000) });
  return {
    work: '1,000 clients hear a build to its end',
    unit: 'ms',
    ours: thousand,
    peer: { name: 'one client', value: one },
  };
}
