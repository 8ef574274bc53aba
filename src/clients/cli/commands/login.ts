import { existsSync, rmSync } from 'node:fs';
import type { Command } from 'commander';
import { action, report, withJson } from '../action.js';
import { readSecret } from '../confirm.js';
import { connect, loginPath } from '../connection.js';
import { bytes, columns, moment } from '../output.js';
import { save } from '../saved.js';

export function loginCommands(program: Command): void {
  withJson(program.command('login'))
    .description('use a remote server from now on; the token comes from a prompt or standard input')
    .argument('<url>', 'its address, or the sign-in link that `serve` prints')
    .action(async (address: string, { json }: { json?: boolean }) => {
      const [base = '', fragment] = address.split('#');
      const url = (base.includes('://') ? base : `https://${base}`).replace(/\/+$/, '');
      const token = (new URLSearchParams(fragment).get('token') ?? (await readSecret(`Token for ${url}`))).trim();
      const { account } = await (await connect({ url, token })).whoami();
      save(loginPath(), { url, token });
      const overriding = ['SHIPONCE_URL', 'SHIPONCE_TOKEN', 'SHIPONCE_DATA_DIR'].filter((name) => process.env[name]);
      const note = overriding.length ? `\nUnset ${overriding.join(' and ')} to use this login.` : '';
      report({ json: { url, account }, text: `Logged in to ${url} as ${account.name}.${note}` }, json);
    });

  withJson(program.command('logout'))
    .description('forget the saved login, and use the local server again')
    .action(({ json }: { json?: boolean }) => {
      const loggedOut = existsSync(loginPath());
      rmSync(loginPath(), { force: true });
      const text = loggedOut ? 'Logged out. The token stays valid until it is revoked.' : 'No login was saved.';
      report({ json: { loggedOut }, text }, json);
    });

  action(program.command('whoami').description('show the server, account and token in use'), async ({ client }) => {
    const whoami = await client.whoami();
    const { account, token, usage } = whoami;
    const { projects, storageBytes } = account.limits;
    const text = columns([
      ['Server', client.http.url],
      ['Account', `${account.name} (${account.id})${account.admin ? ', which manages the server' : ''}`],
      ['Token', `${token.name} (${token.id}), for ${token.project ? `"${token.project}"` : 'all projects'}`],
      ['Expires', moment(token.expiresAt) ?? 'never'],
      ['Projects', usage && `${usage.projects}${projects ? ` of ${projects}` : ''}`],
      ['Storage', usage && `${bytes(usage.storageBytes)}${storageBytes ? ` of ${bytes(storageBytes)}` : ''}`],
    ]);
    return { json: { url: client.http.url, ...whoami }, text };
  });
}
