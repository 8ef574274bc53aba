import type { Command } from 'commander';
import { action, type ProjectOption } from '../action.js';
import { table, warn } from '../output.js';

export function webhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('report final statuses to a URL');

  action(webhooks.command('list').description('list webhooks'), async ({ client }) => {
    const all = await client.webhooks.list();
    const rows = all.map(({ id, url, project, lastError }) => [id, url, project ?? '(all)', lastError]);
    return { json: { webhooks: all }, text: table(['ID', 'URL', 'PROJECT', 'LAST ERROR'], rows, 'No webhooks.') };
  });

  const add = webhooks
    .command('add')
    .description('add a webhook and print its signing secret, this once')
    .argument('<url>')
    .option('-p, --project <name>', 'limit it to one project');
  action<ProjectOption>(add, async ({ client, args: [url = ''], options: { project } }) => {
    const made = await client.webhooks.create({ url, project });
    warn(`Added webhook ${made.webhook.id}. Keep its signing secret now: it is not shown again.`);
    return { json: made, text: made.secret };
  });

  const remove = webhooks.command('remove').description('remove a webhook').argument('<id>');
  action(remove, async ({ client, args: [id = ''] }) => {
    await client.webhooks.remove(id);
    return { json: { removed: id }, text: `Removed ${id}.` };
  });
}
