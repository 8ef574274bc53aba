import type { Command } from 'commander';
import { action, type ProjectOption } from '../action.js';
import { moment, table, warn } from '../output.js';
import { duration } from '../values.js';

export function tokenCommands(program: Command): void {
  const tokens = program.command('tokens').description("manage this account's tokens");

  const list = tokens
    .command('list')
    .description('list tokens')
    .option('--account <id>', "another account's (admin only)");
  action<{ account?: string }>(list, async ({ client, options: { account } }) => {
    const all = await (account ? client.accounts.listTokens(account) : client.tokens.list());
    const rows = all.map(({ id, name, project, expiresAt }) => [id, name, project ?? '(all)', moment(expiresAt)]);
    return { json: { tokens: all }, text: table(['ID', 'NAME', 'PROJECT', 'EXPIRES'], rows, 'No tokens.') };
  });

  const create = tokens
    .command('create')
    .description('make a token and print its secret, this once')
    .argument('<name>')
    .option('-p, --project <name>', 'limit it to one project')
    .option('--expires <duration>', 'such as 30d (default: when the token in use does)', duration)
    .option('--account <id>', 'make it for another account (admin only)');
  action<ProjectOption & { expires?: number; account?: string }>(create, async ({ client, args, options }) => {
    const body = { name: args[0] ?? '', project: options.project, expiresInSeconds: options.expires };
    const made = await (options.account
      ? client.accounts.createToken(options.account, body)
      : client.tokens.create(body));
    warn(`Made token ${made.token.id}. Keep its secret now: it is not shown again.`);
    return { json: made, text: made.secret };
  });

  action(tokens.command('revoke').description('end a token').argument('<id>'), async ({ client, args: [id = ''] }) => {
    await client.tokens.revoke(id);
    return { json: { revoked: id }, text: `Revoked ${id}.` };
  });
}
