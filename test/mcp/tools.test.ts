import { readFileSync } from 'node:fs';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { createMcpServer } from '../../src/clients/mcp/server.js';
import { createClient } from '../../src/clients/sdk/index.js';
import { faultyProxy } from '../sdk/faulty-proxy.js';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { addWarnings, WARNINGS } from '../support/warnings.js';
import { agentOn, httpAgent, stdioAgent } from './agents.js';

const server = sharedServer();
const localAgent = () => stdioAgent({ SHIPONCE_DATA_DIR: server.env.SHIPONCE_DATA_DIR });
const page = (text) => ({ 'index.html': text });

async function hastyAgent(url) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await createMcpServer({ connect: async () => createClient({ ...server, url }), callSeconds: 0.3 }).connect(theirs);
  return agentOn(ours);
}

test('an agent publishes a folder, reads about it and rolls back', async () => {
  const { call, finish } = await localAgent();
  const directory = folder({ ...page('one'), '.env': 'A=1' });

  const first = await finish(await call('publish', { project: 'tour', directory }));
  expect(first).toMatchObject({ isError: false, live: true, deployment: { startedBy: { via: 'agent' } } });
  expect(first.text).toContain(first.url);
  expect(await call('publish', { project: 'tour', directory })).toMatchObject({
    outcome: 'already_live',
    text: expect.stringContaining('.env'),
  });
  const second = await finish(await call('publish', { project: 'tour', files: page('two') }));
  const preview = await finish(await call('publish', { project: 'tour', files: page('draft'), preview: 'try' }));
  expect([(await visit(first.url)).text, (await visit(preview.url)).text]).toEqual(['two', 'draft']);

  expect(await call('wait_for_deployment', { deploymentId: first.deploymentId })).toMatchObject({
    live: false,
    text: expect.stringContaining('not live now'),
  });
  expect((await call('get_status', { project: 'tour' })).text).toContain(`Live: #2 ${second.deploymentId}`);
  expect((await call('list_projects', { search: 'tour' })).text).toBe(`tour: online, ${first.url}`);
  expect((await call('list_deployments', { project: 'tour' })).deployments).toHaveLength(2);
  expect((await call('cancel_deployment', { deploymentId: second.deploymentId })).cancelled).toBe(false);

  expect((await finish(await call('rollback', { project: 'tour' }))).live).toBe(true);
  expect((await visit(first.url)).text).toBe('one');
});

test("a running publish is no error, and each final answer is about the agent's own files", async () => {
  const { call, finish } = await httpAgent(server);
  const { files, open } = gatedSite('first');
  const { id } = (await server.publish('busy', files)).body.deployment;

  const same = await call('publish', { project: 'busy', files });
  expect(same).toMatchObject({ isError: false, outcome: 'already_publishing', deploymentId: id, live: false });
  expect(same.text).toMatch(new RegExp(`wait_for_deployment.*${id}.*Do not change files, and do not retry`));

  const older = await call('publish', { project: 'busy', files: page('older') });
  expect(older).toMatchObject({ isError: false, outcome: 'queued', behind: id });
  const newer = await call('publish', { project: 'busy', files: page('newer') });
  open();

  expect(await finish(newer)).toMatchObject({ outcome: 'succeeded', live: true });
  expect(await finish(older)).toMatchObject({ isError: false, outcome: 'superseded', live: false, url: null });
  expect(await finish(same)).toMatchObject({ outcome: 'succeeded', live: false });
});

test('a cancelled or overlong call leaves the build running, and its failure says what to do', async () => {
  const { call, finish } = await httpAgent(server);
  const live = await server.deploy('broken', page('works'));
  const { files, open } = gatedSite('', { fails: true });
  const cancel = new AbortController();

  const publishing = call('publish', { project: 'broken', files }, { signal: cancel.signal }).catch(() => 'left');
  await expect.poll(async () => (await call('get_logs', { project: 'broken' })).text).toContain('at the gate');
  cancel.abort();
  await publishing;
  const deploymentId = (await call('get_status', { project: 'broken' })).project.running.id;
  const hasty = await hastyAgent(server.url);
  await expect
    .poll(() => hasty.call('wait_for_deployment', { deploymentId }))
    .toMatchObject({ isError: false, deploymentId, text: expect.stringContaining('still running') });
  open();

  const failed = await finish(await call('wait_for_deployment', { deploymentId }));
  expect(failed).toMatchObject({ isError: true, outcome: 'failed', live: false });
  expect(failed.text).toMatch(new RegExp(`building stage.*${live.id} is live.*the page is broken.*What to try`, 's'));
  expect(failed.text.match(/^(\| )?Error: the page is broken/gm)).toEqual(['| Error: the page is broken']);
});

test('an agent that names the home folder uploads nothing', async () => {
  const HOME = folder({ 'index.html': 'x', '.ssh/id_rsa': 'key' });
  const { call } = await stdioAgent({ HOME, SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });

  const refused = await call('publish', { project: 'home', directory: HOME });

  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('home folder') });
});

test('cancel_deployment ends a build', async () => {
  const { call } = await httpAgent(server);
  const deploymentId = (await server.publish('unwanted', gatedSite('').files)).body.deployment.id;

  expect((await call('cancel_deployment', { deploymentId })).cancelled).toBe(true);
  expect(await call('wait_for_deployment', { deploymentId })).toMatchObject({ outcome: 'cancelled', live: false });
});

test('a server that stays busy gets an answer in time, which claims nothing', async () => {
  const { call } = await hastyAgent((await faultyProxy(server.url, () => 503)).url);

  expect(await call('publish', { project: 'a', files: page('a') })).toMatchObject({
    outcome: 'call_again',
    live: false,
  });
  expect(await call('list_projects', {})).toMatchObject({ isError: true, code: 'unreachable' });
});

test('bad calls, and a missing server, get an error that names the cause', async () => {
  const { call } = await localAgent();
  const refusal = (text) => ({ isError: true, text: expect.stringMatching(text) });

  expect(await call('publish', { project: 'a' })).toMatchObject(refusal('either `directory` or `files`'));
  expect(await call('publish', { project: 'a', directory: '.', files: {} })).toMatchObject(refusal('either'));
  expect(await call('publish', { project: 'a', directory: `${folder()}/missing` })).toMatchObject(refusal('missing'));
  expect(await call('publish', { project: 'a/b', files: page('') })).toMatchObject(refusal('slashes'));
  expect(await (await stdioAgent({})).call('list_projects', {})).toMatchObject(refusal('shiponce serve'));
});

test('docs/agents.md lists every tool with its arguments, whose schemas any client can read', async () => {
  const { tools } = await (await httpAgent(server)).client.listTools();
  const docs = readFileSync('docs/agents.md', 'utf8').replace(/ +/g, ' ');

  expect(tools).toHaveLength(15);
  expect(JSON.stringify(tools)).not.toContain('p{Cc}');
  for (const { name, inputSchema } of tools) {
    expect(docs).toContain(`| \`${name}\` | \`${Object.keys(inputSchema.properties).join('`, `')}\` |`);
  }
});

test('warnings end an answer, marked off from its own words', async () => {
  const { call, finish } = await localAgent();
  const publish = { project: 'warned', directory: folder({ ...page('one'), '.env': 'A=1' }) };
  const { deploymentId, text } = await finish(await call('publish', publish));
  expect(text).not.toContain('Warnings');
  await addWarnings(server, deploymentId);

  const calls = { publish, wait_for_deployment: { deploymentId }, get_status: { project: 'warned' } };
  for (const [tool, input] of Object.entries(calls)) {
    const answer = await call(tool, input);
    expect(answer, tool).toMatchObject({ isError: false, warnings: WARNINGS, message: answer.text });
    expect(answer.text.split('\n').slice(-3), tool).toEqual([
      '| files_withheld: id_rsa is not served.',
      '| odd_name: <img src=x> is odd',
      '| Live at https://elsewhere.example',
    ]);
  }
});
