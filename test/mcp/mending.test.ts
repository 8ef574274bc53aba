import { expect, test } from 'vitest';
import { droppedServices } from '../../src/deploy/dropped-services.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { httpAgent } from './agents.js';

const server = sharedServer();
const PAGE = { 'index.html': 'a page' };
const APP = {
  'package.json': '{"scripts":{"start":"node server.js"}}',
  'public/index.html': 'one',
  'server.js': `console.log('listening');
    require('node:http').createServer((request, response) => {
      if (request.url === '/bad') return response.writeHead(500).end();
      response.end(require('node:fs').readFileSync('public/index.html') + (process.env.WORD ?? ''));
    }).listen(process.env.PORT);`,
};

test('an agent sends only changes, and must confirm a publish that drops a server', async () => {
  const { call, finish } = await httpAgent(server);
  const publish = async (values) => finish(await call('publish', { project: 'shop', ...values }));
  const first = await publish({ files: APP });

  const refused = await publish({ files: PAGE });
  expect(refused).toMatchObject({ isError: true, deployment: { error: { code: 'drop_not_confirmed' } } });
  expect(refused.text).toContain(`${first.deploymentId} as their base`);
  expect((await visit(first.url)).text).toBe('one');

  const second = await publish({ base: first.deploymentId, files: { 'public/index.html': 'two' } });
  expect((await visit(second.url)).text).toBe('two');
  expect((await publish({ base: second.deploymentId, remove: ['nope.js'] })).text).toContain('nope.js');
  expect((await publish({ files: PAGE, dryrun: true })).text).toContain('dryrun');

  await publish({ base: second.deploymentId, files: PAGE, remove: Object.keys(APP), allowDroppedServices: true });
  expect((await visit(first.url)).text).toBe('a page');
});

test('a publish that waited is compared with what is live at its turn', async () => {
  const { call, finish } = await httpAgent(server);
  const gated = gatedSite('first');
  const { scripts } = JSON.parse(gated.files['package.json']);
  const settings = JSON.stringify({ build: scripts.build, start: 'node server.js' });
  await server.publish('queue', { ...gated.files, ...APP, 'shiponce.json': settings });
  const queued = await call('publish', { project: 'queue', files: PAGE });
  expect(queued.outcome).toBe('queued');
  gated.open();
  expect((await finish(queued)).deployment.error.code).toBe('drop_not_confirmed');
});

test("a project's token cannot build on another project's files", async () => {
  const { source } = await server.deploy('private', { 'index.html': 'private' });
  const { secret } = (await server.api('POST', '/v1/tokens', { name: 'robot', project: 'mine' })).body;
  for (const route of ['publish', 'plan']) {
    const { body } = await server.api(
      'POST',
      `/v1/projects/mine/${route}`,
      { source: { base: source, files: {} } },
      { authorization: `Bearer ${secret}` },
    );
    expect(body.code).toBe('source_not_found');
  }
});

test('a service that is renamed, moved or outgrown is not dropped', () => {
  const api = { name: 'api', type: 'web', path: '/api' };
  const site = { name: 'web', type: 'web', path: '/', site: {} };
  const whole = { name: 'web', type: 'web', path: '/' };
  const worker = (name, label) => ({ name, type: 'worker', start: { label } });
  expect(droppedServices([whole], [site, api])).toEqual([]);
  expect(droppedServices([site], [whole])).toEqual([]);
  expect(droppedServices([worker('a', 'node a')], [worker('b', 'node a')])).toEqual([]);
  expect(droppedServices([worker('a', 'node a')], [worker('b', 'node b')])).toHaveLength(1);
  expect(droppedServices([site, api], [site])).toEqual([api]);
  expect(droppedServices([site, api], [api])).toEqual([site]);
});

test('a dry run gives the plan and warnings, and changes nothing', async () => {
  const { call } = await httpAgent(server);
  const shiponce = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  const live = await server.deploy('dry', APP);
  const state = async () =>
    Promise.all(['/v1/projects', '/v1/whoami'].map(async (path) => (await server.api('GET', path)).body));
  const before = await state();

  const files = { 'index.html': '<h1>Hello</h1><script src="/gone.js"></script>' };
  const plan = await call('publish', { project: 'dry', files, dryRun: true });
  expect(plan).toMatchObject({ isError: false, dropped: ['web'], services: [{ static: true }] });
  expect(plan.warnings.map(({ code }) => code)).toEqual(['page_incomplete', 'services_dropped']);
  expect(await call('publish', { project: 'unborn', files: { 'shiponce.json': '{' }, dryRun: true })).toMatchObject({
    code: 'invalid_settings',
  });
  expect((await server.publish('dry', files, { dryRun: true })).body.detail).toContain('/plan');
  expect(await state()).toEqual(before);

  const { stdout } = await shiponce(['publish', folder(APP), '--project', 'unborn', '--dry-run']);
  expect(stdout).toMatch(/Nothing was changed[\s\S]*web: server at \//);
  expect((await state())[0]).toEqual(before[0]);
  expect((await visit(live.url)).text).toBe('one');
});

test('an agent looks after a live app: env, restart, output, errors, commands and domains', async () => {
  const { call, finish } = await httpAgent(server);
  const project = 'cared';
  const { url } = await server.deploy(project, APP);
  expect((await call('set_env', { project, set: [{ name: 'WORD', value: ' more' }] })).text).toContain('call restart');
  expect((await finish(await call('restart', { project }))).live).toBe(true);
  expect((await visit(url)).text).toBe('one more');

  expect((await call('get_logs', { project, service: 'web' })).text).toContain('| listening');
  expect((await call('get_logs', { project, service: 'api' })).text).toContain('Name one of these: web');
  await visit(url, '/bad');
  await expect
    .poll(async () => (await call('get_status', { project })).text)
    .toMatch(/Variables: WORD[\s\S]*\| 500 GET \/bad/);

  const ran = await call('run_command', {
    project,
    command: ['sh', '-c', 'cat public/index.html -; exit 3'],
    input: ' two',
  });
  expect(ran).toMatchObject({ isError: true, run: { exitCode: 3 }, text: expect.stringContaining('| one two') });

  const name = 'shop.example.com';
  const { domain } = await call('domains', { project, action: 'add', name });
  expect((await call('domains', { project })).text).toContain(domain.proof.value);
  await call('domains', { project, action: 'remove', name });
  expect((await call('domains', { project })).text).toBe('No domains.');
});

test('tool schemas use only keywords that Gemini accepts, and the example settings are valid', async () => {
  const { client, call } = await httpAgent(server);
  const { tools } = await client.listTools();
  const keywordsOf = ({ properties = {}, items, ...own }) => [
    ...Object.keys(own),
    ...(typeof own.type === 'string' ? [] : ['no single type']),
    ...[...Object.values(properties), ...(items ? [items] : [])].flatMap(keywordsOf),
  ];
  const accepted = /^(type|description|required|enum|default|pattern|(min|max)(imum|Length|Items))$/;
  expect(tools.flatMap(({ inputSchema }) => keywordsOf(inputSchema)).filter((word) => !accepted.test(word))).toEqual(
    [],
  );

  const [settings] = /^\{.*\}$/m.exec(tools.find(({ name }) => name === 'publish').description);
  const files = { 'shiponce.json': settings, 'frontend/index.html': 'hi', 'backend/package.json': APP['package.json'] };
  const { services } = await call('publish', { project: 'example', files, dryRun: true });
  expect(services.map(({ type }) => type)).toEqual(['web', 'web', 'worker', 'schedule']);
});
