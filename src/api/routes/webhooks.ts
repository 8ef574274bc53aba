import { idParams } from '../../contract/names.js';
import { newWebhookAnswer, webhookBody, webhookList } from '../../contract/webhooks.js';
import { addWebhook, listWebhooks, removeWebhook, type WebhookDeps } from '../../notifications/webhooks.js';
import type { App } from '../app.js';

export function webhookRoutes(app: App, deps: WebhookDeps): void {
  const config = { access: 'account' } as const;

  app.get(
    '/v1/webhooks',
    { config, schema: { summary: "List the account's webhooks", response: { 200: webhookList } } },
    async ({ caller }) => ({ webhooks: await listWebhooks(deps.database, caller.account.id) }),
  );

  app.post(
    '/v1/webhooks',
    { config, schema: { summary: 'Add a webhook', body: webhookBody, response: { 201: newWebhookAnswer } } },
    async ({ caller, body }, reply) => reply.code(201).send(await addWebhook(deps, caller.account.id, body)),
  );

  app.delete(
    '/v1/webhooks/:id',
    { config, schema: { summary: 'Remove a webhook, and its undelivered messages', params: idParams } },
    async ({ caller, params }, reply) => {
      await removeWebhook(deps.database, caller.account.id, params.id);
      return reply.code(204).send();
    },
  );
}
