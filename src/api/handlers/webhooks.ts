import type { webhookOperations } from '../../contract/operations/webhooks.js';
import { addWebhook, listWebhooks, removeWebhook } from '../../notifications/webhooks.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export const webhookHandlers = (deps: ApiDeps): Handlers<typeof webhookOperations> => ({
  'webhooks.list': async ({ caller }) => ({ webhooks: await listWebhooks(deps.database, caller.account.id) }),
  'webhooks.create': ({ caller, body }) =>
    addWebhook({ ...deps, keyring: deps.publishing.keyring }, caller.account.id, body),
  'webhooks.remove': ({ caller, params }) => removeWebhook(deps.database, caller.account.id, params.id),
});
