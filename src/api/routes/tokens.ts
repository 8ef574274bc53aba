import { newTokenAnswer, tokenBody, tokenList } from '../../contract/accounts.js';
import { idParams } from '../../contract/names.js';
import type { Accounts } from '../../identity/accounts.js';
import type { App } from '../app.js';

export function tokenRoutes(app: App, { accounts }: { accounts: Accounts }): void {
  app.post(
    '/v1/tokens',
    {
      config: { access: 'account' },
      schema: { summary: 'Make a token', body: tokenBody, response: { 201: newTokenAnswer } },
    },
    async ({ caller, body }, reply) => reply.code(201).send(await accounts.mintToken(caller, caller.account.id, body)),
  );

  app.get(
    '/v1/tokens',
    { config: { access: 'account' }, schema: { summary: 'List tokens, newest first', response: { 200: tokenList } } },
    async ({ caller }) => ({ tokens: await accounts.listTokens(caller.account.id) }),
  );

  app.delete(
    '/v1/tokens/:id',
    { config: { access: 'account' }, schema: { summary: 'Revoke a token', params: idParams } },
    async ({ caller, params }, reply) => {
      await accounts.revokeToken(caller, params.id);
      return reply.code(204).send();
    },
  );

  app.post(
    '/v1/accounts/:id/tokens',
    {
      config: { access: 'admin' },
      schema: {
        summary: 'Make a token for an account',
        params: idParams,
        body: tokenBody,
        response: { 201: newTokenAnswer },
      },
    },
    async ({ caller, params, body }, reply) => {
      const account = await accounts.read(params.id);
      return reply.code(201).send(await accounts.mintToken(caller, account.id, body));
    },
  );

  app.get(
    '/v1/accounts/:id/tokens',
    {
      config: { access: 'admin' },
      schema: { summary: "List an account's tokens", params: idParams, response: { 200: tokenList } },
    },
    async ({ params }) => {
      const account = await accounts.read(params.id);
      return { tokens: await accounts.listTokens(account.id) };
    },
  );
}
