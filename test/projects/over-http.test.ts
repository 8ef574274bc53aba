import { expect, test } from 'vitest';
import { newAccount, newToken, outcome, page } from '../support/accounts.js';
import { testServer } from '../support/server.js';

test("a project's token manages a preview of the longest name, and cannot undo the project's deletion", async () => {
  const server = await testServer();
  const [project, label] = ['é'.repeat(100), 'l'.repeat(20)];
  const path = `/v1/projects/${encodeURIComponent(project)}`;
  const bob = await newAccount(server, 'bob');
  const own = await newToken(server, bob, { project });
  const preview = () => own.api('POST', `${path}/previews`, { source: { files: page('draft') }, label });
  await bob.finished((await preview()).body.deployment.id);
  expect((await own.api('GET', `${path}~${label}`)).body.project).toMatchObject({
    parent: project,
    label,
    state: 'online',
  });
  expect(outcome(await bob.api('PATCH', '/v1/projects/shop~No%20label/env', { A: '1' }))).toBe('400 invalid_request');

  const remove = () => bob.api('DELETE', path, undefined, { 'idempotency-key': 'once' });
  const { id } = (await remove()).body.deployment;
  await bob.finished(id);
  expect(await remove()).toMatchObject({ status: 202, body: { deployment: { id, status: 'succeeded' } } });
  const attempts = [
    await own.publish(project, page('back')),
    await preview(),
    await own.api('PATCH', `${path}/env`, { A: '1' }),
  ];
  expect(attempts.map(outcome)).toEqual(Array(3).fill('403 forbidden'));
});
