export const operationCodes = {
  cannot_start: { status: 500, meaning: 'The server refused to start. The message names the setting to change.' },
  webhook_refused: { status: 422, meaning: 'The URL holds a password, or leads to a private address. Use another.' },
  too_many_webhooks: { status: 409, meaning: 'The account has as many webhooks as it may. Remove one first.' },
  cannot_back_up: { status: 500, meaning: 'No backup was written. The message names the cause.' },
  cannot_restore: { status: 500, meaning: 'Nothing was restored. The message names the cause.' },
};
