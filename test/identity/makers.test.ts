import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { newAccount, newToken, outcome, signedIn } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';

const statuses = (callers) => Promise.all(callers.map(async ({ api }) => (await api('GET', '/v1/whoami')).status));
const idsOf = (tokens) => tokens.map(({ id }) => id).sort();

/** A request to make a token that holds back its body. The result sends the body and gives the status. */
async function heldMint(server, caller) {
  const headers = { ...caller.headers, 'content-type': 'application/json', expect: '100-continue' };
  const held = request(`${server.url}/v1/tokens`, { method: 'POST', headers });
  const answered = once(held, 'response');
  await once(held, 'continue');
  // This is looked up after the held request's token, so that one has been let in.
  await statuses([caller]);
  return async () => {
    held.end('{ "name": "late" }');
    return (await answered)[0].resume().statusCode;
  };
}

onEachDatabase('tokens and their makers', (dialect) => {
  test("revoking ends a token's descendants in its account, and lists what they issued to customers", async () => {
    const server = await testServer({ dialect });
    const [leaked, sibling] = [await newToken(server, server), await newToken(server, server)];
    const child = await newToken(server, leaked);
    const grandchild = await newToken(server, child, { project: 'site' });
    const ada = await newAccount(child, 'ada');
    const adas = await newToken(server, ada);
    expect([leaked.madeBy, grandchild.madeBy]).toEqual(['admin', child.id]);

    const { body } = await server.api('DELETE', `/v1/tokens/${leaked.id}`);

    expect(idsOf(body.alsoRevoked)).toEqual(idsOf([child, grandchild]));
    expect(body.issued).toMatchObject([{ id: adas.madeBy, accountId: ada.id, madeBy: child.id }]);
    expect(await statuses([leaked, child, grandchild, sibling, ada, adas])).toEqual([401, 401, 401, 200, 200, 200]);
    await server.api('DELETE', `/v1/tokens/${adas.madeBy}`);
    expect(await statuses([ada, adas])).toEqual([401, 401]);
  });

  test('no token is made by one that is being revoked or rotated', async () => {
    const server = await testServer({ dialect });
    const ada = await newAccount(server, 'ada');
    const root = await newToken(server, ada);
    const afterRotation = await heldMint(server, root);
    const rotated = signedIn(server, (await ada.api('POST', `/v1/tokens/${root.id}/rotate`)).body.secret);
    expect(await afterRotation()).toBe(401);

    const child = await newToken(server, rotated);
    const [afterRevoking, ...racing] = await Promise.all(Array.from({ length: 20 }, () => heldMint(server, child)));
    const early = racing.splice(0, 10).map((finish) => finish());
    await Promise.race(early);
    await Promise.all([ada.api('DELETE', `/v1/tokens/${root.id}`), ...early, ...racing.map((finish) => finish())]);

    expect(await afterRevoking()).toBe(401);
    expect((await ada.api('GET', '/v1/tokens')).body.tokens).toMatchObject([{ name: 'first token' }]);
  });

  test('rotating changes only the secret, and gives no token a way to outlast its revocation', async () => {
    const server = await testServer({ dialect });
    const ada = await newAccount(server, 'ada');
    const [token, sibling] = [await newToken(server, ada, { expiresInSeconds: 3600 }), await newToken(server, ada)];
    const child = await newToken(server, token);
    const rotate = (caller, id) => caller.api('POST', `/v1/tokens/${id}/rotate`);
    for (const caller of [child, sibling, server])
      expect(outcome(await rotate(caller, token.id))).toBe('403 forbidden');

    const { body } = await rotate(token, token.id);

    const rotated = signedIn(server, body.secret);
    expect(token).toMatchObject(body.token);
    expect(await statuses([token, rotated, child])).toEqual([401, 200, 200]);
    await ada.api('DELETE', `/v1/tokens/${token.id}`);
    expect(await statuses([rotated, child])).toEqual([401, 401]);
  });
});

test('the CLI stays logged in through a rotation, and says what a revocation leaves', async () => {
  const server = await testServer();
  const own = await newToken(server, server);
  const ada = await newAccount(own, 'ada');
  const shiponce = cliUser();
  await shiponce(['login', server.url], { input: own.token });

  const { stdout: secret } = await shiponce(['tokens', 'rotate']);

  expect(await statuses([own, signedIn(server, secret)])).toEqual([401, 200]);
  expect((await shiponce(['tokens', 'revoke', own.id])).stdout).toMatch(
    new RegExp(`still work.*account ${ada.id}`, 's'),
  );
});
