import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { create as tar } from 'tar';
import { describe, expect, test } from 'vitest';
import { operations } from '../../src/contract/operations/index.js';
import { newAccount, newToken, outcome, page } from '../support/accounts.js';
import { folder } from '../support/folders.js';
import { hasPebble, testDns } from '../support/pebble.js';
import { startReceiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { accessTable } from './access-table.js';

const PROJECT = '/v1/projects/shop';
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** An account with one of everything. Whatever it names holds the word "private". */
async function ownerOf(server, dns, receiver) {
  const owner = await newAccount(server, 'owner');
  await owner.api('PATCH', `${PROJECT}/env`, { private_name: 'private value' });
  const deployment = await owner.deploy('shop', page('private page'), { slug: 'private-slug' });
  const preview = await owner.api('POST', `${PROJECT}/previews`, { source: { files: page('next') }, label: 'private' });
  await owner.finished(preview.body.deployment.id);
  await dns.add((await owner.api('POST', `${PROJECT}/domains`, { name: 'private.example' })).body.domain.proof);
  const { webhook } = (await owner.api('POST', '/v1/webhooks', { url: `${receiver}/private` })).body;
  await owner.api('POST', '/v1/registries', { registry: 'private.example', username: 'private', password: 'private' });
  const token = await newToken(server, owner, { name: 'private token' });
  return {
    owner,
    deployment,
    ids: {
      accounts: owner.id,
      deployments: deployment.id,
      tokens: token.id,
      webhooks: webhook.id,
      registries: 'private.example',
    },
  };
}

async function send(server, token, method, path, body) {
  const isJson = body !== undefined && !Buffer.isBuffer(body);
  const response = await fetch(server.url + path, {
    method,
    headers: {
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(isJson && { 'content-type': 'application/json' }),
    },
    body: isJson ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  const isProblem = response.headers.get('content-type')?.includes('problem');
  return { text, outcome: outcome({ status: response.status, body: isProblem ? JSON.parse(text) : {} }) };
}

test('the table has a row for every operation, which agrees with its definition on who may call it', () => {
  const table = accessTable({ deployment: {} });
  const refusal = expect.stringMatching(/^40[34] /);
  const answers = { stranger: expect.any(String), outOfScope: expect.any(String) };
  const required = {
    public: { public: true },
    project: answers,
    account: { ...answers, outOfScope: refusal },
    admin: { stranger: refusal, outOfScope: refusal, admin: true },
  };
  for (const { method, path, access } of Object.values(operations)) {
    const route = `${method} ${path.replace(/{(\w+)}/g, ':$1')}`;
    const row = table[route] ?? {};
    expect.soft(row, `${route} in access-table.ts`).toMatchObject(required[access]);
    expect.soft(!!row.public, route).toBe(access === 'public');
    if (access !== 'public' && path.includes('{project}')) expect.soft(row.outOfScope, route).toEqual(refusal);
    if (access !== 'public' && path.includes('{id}')) expect.soft(row.stranger, route).toEqual(refusal);
  }
});

describe.skipIf(!hasPebble)('access', () => {
  test("every route refuses no token, and keeps an account's things from strangers and other projects", async () => {
    const dns = await testDns();
    const server = await testServer({
      SHIPONCE_DNS_SERVERS: dns.address,
      SHIPONCE_WEBHOOK_PRIVATE_RANGES: '127.0.0.1',
      NODE_OPTIONS: `--import=${new URL('report-routes.mjs', import.meta.url)}`,
    });
    const receiver = (await startReceiver()).url;
    const { owner, deployment, ids } = await ownerOf(server, dns, receiver);
    const table = accessTable({
      deployment,
      receiver,
      archive: await buffer(tar({ cwd: folder(page('archived')) }, ['index.html'])),
      blob: Buffer.from(`${sha256('blob')} 4\nblob`),
    });

    const served = [...server.output().matchAll(/^route (.*)$/gm)].map(([, route]) => route.replace(/^HEAD/, 'GET'));
    expect([...new Set(served)].sort()).toEqual(Object.keys(table).sort());
    const { paths } = (await server.api('GET', '/v1/openapi.json')).body;
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        expect(served).toContain(`${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')}`);
      }
    }

    const call = (token, route, id = ids[route.split('/')[2]]) => {
      const [method, pattern] = route.split(' ');
      const values = { id, project: 'shop', name: 'private.example', slug: 'free', file: 'app.js' };
      const path = pattern.replace(/:(\w+)/g, (_, name) => values[name]);
      return send(server, token, method, path + (table[route].query ?? ''), table[route].body);
    };
    const outOfScope = await newToken(server, owner, { project: 'sho' });
    const revoked = await newToken(server, owner);
    await owner.api('DELETE', `/v1/tokens/${revoked.id}`);
    const state = async () => {
      const reads = ['', '/env', '/domains', '/deployments', '/previews'].map((path) => PROJECT + path);
      const answers = await Promise.all([...reads, '/v1/tokens'].map((path) => owner.api('GET', path)));
      return [answers.map(({ body }) => body), (await visit(deployment.url)).text];
    };
    const before = await state();
    const guarded = Object.entries(table).filter(([, row]) => !row.public);

    for (const [route, row] of guarded) {
      for (const token of [undefined, revoked.token]) {
        expect.soft((await call(token, route)).outcome, route).toBe('401 unauthorized');
      }
      const stranger = await newAccount(server, 'stranger');
      for (const [who, { token }] of Object.entries({ stranger, outOfScope })) {
        const answer = await call(token, route);
        expect.soft(answer.outcome, `${route} by ${who}`).toBe(row[who]);
        expect.soft(answer.text, `${route} by ${who}`).not.toContain('private');
        if (!route.includes(':id')) continue;
        const unknown = await call(token, route, 'unknown0');
        expect.soft(answer.text.replace(ids[route.split('/')[2]], 'unknown0'), route).toBe(unknown.text);
      }
    }
    expect(await state()).toEqual(before);

    // The same requests work for the owner, so no refusal above was for a mistake in the request.
    for (const [route, row] of guarded) {
      const answer = await call(row.admin ? server.token : owner.token, route);
      expect.soft(answer.outcome, `${route} by the owner`).toMatch(row.owner ?? /^20\d$/);
      if (row.ownerSees) expect.soft(answer.text, route).toContain(row.ownerSees);
      if (answer.outcome === '202') await owner.finished(JSON.parse(answer.text).deployment.id);
    }
  });
});

test('a file or a release that another account has looks like one that nobody has', async () => {
  const server = await testServer();
  const [owner, stranger] = await Promise.all(['owner', 'stranger'].map((name) => newAccount(server, name)));
  const theirs = await owner.deploy('shop', page('private page'));
  const files = [{ path: 'index.html', hash: sha256('private page'), size: 12 }];
  const ask = async (account) => (await account.api('POST', '/v1/sources/manifests', { files })).body;
  expect(await ask(owner)).toEqual({ digest: theirs.source, missing: [] });
  expect(await ask(stranger)).toEqual({ digest: null, missing: [files[0].hash] });

  await stranger.deploy('shop', page('mine'), { slug: 'mine' });
  const button = await newToken(server, owner, { project: 'blog' });
  await button.deploy('blog', page('blog'));
  const rollback = (caller, project) =>
    caller.api('POST', `/v1/projects/${project}/rollback`, { deploymentId: theirs.id });
  expect(outcome(await rollback(stranger, 'shop'))).toBe('404 not_found');
  expect(outcome(await rollback(button, 'blog'))).toBe('404 not_found');
  expect(outcome(await server.api('GET', `/v1/deployments/${theirs.id}`))).toBe('404 not_found');
});
