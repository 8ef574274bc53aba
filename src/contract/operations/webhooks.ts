import type { Operations } from '../operation.js';

export const webhookOperations = {
  'webhooks.list': {
    method: 'GET',
    path: '/v1/webhooks',
    summary: "List the account's webhooks",
    access: 'account',
    answer: (s) => s.webhookList,
    result: 'webhooks',
  },
  'webhooks.create': {
    method: 'POST',
    path: '/v1/webhooks',
    summary: 'Add a webhook',
    access: 'account',
    body: (s) => s.webhookBody,
    status: 201,
    answer: (s) => s.newWebhookAnswer,
  },
  'webhooks.remove': {
    method: 'DELETE',
    path: '/v1/webhooks/{id}',
    summary: 'Remove a webhook, and its undelivered messages',
    access: 'account',
  },
} as const satisfies Operations;
