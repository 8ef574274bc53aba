import type { accountOperations } from '../../contract/operations/accounts.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export const accountHandlers = ({ accounts, sources }: ApiDeps): Handlers<typeof accountOperations> => ({
  async whoami({ caller: { account, token } }) {
    // A project's token may sit in a stranger's browser, so it learns nothing about the rest of the account.
    if (token.project !== null) return { account: { ...account, email: null }, token, usage: null };
    const [projects, storageBytes] = await Promise.all([
      accounts.countProjects(account.id),
      sources.storedBytes(account.id),
    ]);
    return { account, token, usage: { projects, storageBytes } };
  },

  'accounts.create': ({ caller, body }) => accounts.create(caller, body),
  'accounts.list': ({ query }) => accounts.list(query),
  'accounts.get': async ({ params }) => ({ account: await accounts.read(params.id) }),
  'accounts.update': async ({ params, body }) => ({ account: await accounts.update(params.id, body) }),
});
