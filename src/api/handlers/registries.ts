import type { registryOperations } from '../../contract/operations/registries.js';
import { listLogins, removeLogin, saveLogin } from '../../identity/registry-logins.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export const registryHandlers = ({ database, publishing }: ApiDeps): Handlers<typeof registryOperations> => ({
  'registries.list': async ({ caller }) => ({ logins: await listLogins(database, caller.account.id) }),
  'registries.login': async ({ caller, body }) => ({
    login: await saveLogin(database, publishing.keyring, caller.account.id, body),
  }),
  'registries.logout': ({ caller, params }) => removeLogin(database, caller.account.id, params.id),
});
