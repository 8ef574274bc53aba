import type { tokenOperations } from '../../contract/operations/tokens.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export const tokenHandlers = ({ accounts }: ApiDeps): Handlers<typeof tokenOperations> => ({
  'tokens.create': ({ caller, body }) => accounts.mintToken(caller, caller.account.id, body),
  'tokens.list': async ({ caller }) => ({ tokens: await accounts.listTokens(caller.account.id) }),
  'tokens.revoke': ({ caller, params }) => accounts.revokeToken(caller, params.id),
  'tokens.rotate': ({ caller, params }) => accounts.rotateToken(caller, params.id),

  async 'accounts.createToken'({ caller, params, body }) {
    const account = await accounts.read(params.id);
    return accounts.mintToken(caller, account.id, body);
  },

  async 'accounts.listTokens'({ params }) {
    const account = await accounts.read(params.id);
    return { tokens: await accounts.listTokens(account.id) };
  },
});
