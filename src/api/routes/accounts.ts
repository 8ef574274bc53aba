import {
  accountAnswer,
  accountBody,
  accountPage,
  accountPatch,
  newAccountAnswer,
  whoamiSchema,
} from '../../contract/accounts.js';
import { idParams, pageQuery } from '../../contract/names.js';
import type { Accounts } from '../../identity/accounts.js';
import type { Sources } from '../../sources/sources.js';
import type { App } from '../app.js';

export function accountRoutes(app: App, { accounts, sources }: { accounts: Accounts; sources: Sources }): void {
  app.get(
    '/v1/whoami',
    {
      config: { access: 'project' },
      schema: { summary: "The caller's account, token and usage", response: { 200: whoamiSchema } },
    },
    async ({ caller: { account, token } }) => {
      // A project's token may sit in a stranger's browser, so it learns nothing about the rest of the account.
      if (token.project !== null) return { account: { ...account, email: null }, token, usage: null };
      const [projects, storageBytes] = await Promise.all([
        accounts.countProjects(account.id),
        sources.storedBytes(account.id),
      ]);
      return { account, token, usage: { projects, storageBytes } };
    },
  );

  app.post(
    '/v1/accounts',
    {
      config: { access: 'admin' },
      schema: {
        summary: 'Create an account and its first token',
        body: accountBody,
        response: { 201: newAccountAnswer },
      },
    },
    async ({ caller, body }, reply) => reply.code(201).send(await accounts.create(caller, body)),
  );

  app.get(
    '/v1/accounts',
    {
      config: { access: 'admin' },
      schema: { summary: 'List accounts, oldest first', querystring: pageQuery, response: { 200: accountPage } },
    },
    ({ query }) => accounts.list(query),
  );

  app.get(
    '/v1/accounts/:id',
    {
      config: { access: 'admin' },
      schema: { summary: 'Read an account', params: idParams, response: { 200: accountAnswer } },
    },
    async ({ params }) => ({ account: await accounts.read(params.id) }),
  );

  app.patch(
    '/v1/accounts/:id',
    {
      config: { access: 'admin' },
      schema: {
        summary: 'Change, suspend or reinstate an account',
        params: idParams,
        body: accountPatch,
        response: { 200: accountAnswer },
      },
    },
    async ({ params, body }) => ({ account: await accounts.update(params.id, body) }),
  );
}
