import type { Command } from 'commander';
import { messageOf } from '../../../errors/error.js';
import { action, type ProjectOption } from '../action.js';
import { replaceSavedToken } from '../connection.js';
import { columns, moment, table, warn } from '../output.js';
import { duration } from '../values.js';

export function tokenCommands(program: Command): void {
  const tokens = program.command('tokens').description("manage this account's tokens");

  const list = tokens
    .command('list')
    .description('list tokens')
    .option('--account <id>', "another account's (admin only)");
  action<{ account?: string }>(list, async ({ client, options: { account } }) => {
    const all = await (account ? client.accounts.listTokens(account) : client.tokens.list());
    const rows = all.map(({ id, name, project, expiresAt, madeBy }) => [
      id,
      name,
      project ?? '(all)',
      moment(expiresAt),
      madeBy,
    ]);
    return { json: { tokens: all }, text: table(['ID', 'NAME', 'PROJECT', 'EXPIRES', 'MADE BY'], rows, 'No tokens.') };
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

  const rotate = tokens
    .command('rotate')
    .description('give a token a new secret and print it, keeping the tokens that it made')
    .argument('[id]', 'the token (default: the one in use)');
  action(rotate, async ({ client, args: [named] }) => {
    const inUse = (await client.whoami()).token.id;
    const id = named ?? inUse;
    const made = await client.tokens.rotate(id);
    warn(
      id === 'admin'
        ? 'Set this as SHIPONCE_ADMIN_TOKEN, or write it to admin-token in the data folder, and restart. The old secret works until then.'
        : `Rotated token ${id}, and its old secret no longer works. Keep the new one now: it is not shown again.`,
    );
    if (id === inUse && id !== 'admin') keepLoggedIn(made.secret);
    return { json: made, text: made.secret };
  });

  const revoke = tokens.command('revoke').description('end a token, and the tokens that it made').argument('<id>');
  action(revoke, async ({ client, args: [id = ''] }) => {
    const { alsoRevoked = [], issued = [] } = (await client.tokens.revoke(id)) ?? {};
    const lines = [
      `Revoked ${id}.`,
      alsoRevoked.length > 0 && `Revoked with it:\n${columns(alsoRevoked.map((one) => [one.id, one.name]))}`,
      issued.length > 0 &&
        `These were issued to other accounts and still work. Revoke any that you do not know:\n${columns(issued.map((one) => [one.id, one.name, `account ${one.accountId}`]))}`,
    ];
    return { json: { revoked: id, alsoRevoked, issued }, text: lines.filter(Boolean).join('\n') };
  });
}

/** The old secret is gone, so a failure to save must not keep the new one from being printed. */
function keepLoggedIn(secret: string): void {
  try {
    if (replaceSavedToken(process.env, secret)) warn('The saved login now uses it.');
  } catch (error) {
    warn(`The saved login could not be changed (${messageOf(error)}). Run \`shiponce login\` with the new secret.`);
  }
}
