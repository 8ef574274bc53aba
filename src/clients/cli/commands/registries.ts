import type { Command } from 'commander';
import { action } from '../action.js';
import { CliError } from '../cli-error.js';
import { readSecret } from '../confirm.js';
import { moment, table } from '../output.js';

export function registryCommands(program: Command): void {
  const registries = program
    .command('registries')
    .description('manage the logins with which private images are pulled');

  action(
    registries.command('list').description('list the logins; passwords never leave the server'),
    async ({ client }) => {
      const logins = await client.registries.list();
      const rows = logins.map(({ registry, username, createdAt }) => [registry, username, moment(createdAt)]);
      return { json: { logins }, text: table(['REGISTRY', 'USERNAME', 'SAVED'], rows, 'No registry logins.') };
    },
  );

  const login = registries
    .command('login')
    .description('save a login; the password is read from a prompt or standard input')
    .argument('<registry>', 'its host, such as ghcr.io or docker.io')
    .argument('<username>');
  action(login, async ({ client, args: [registry = '', username = ''] }) => {
    const password = await readSecret(`Password or token for ${registry}`);
    if (!password) throw new CliError('invalid_usage', 'No password was given. Type it, or pipe it in.');
    const login = await client.registries.login({ registry, username, password });
    return { json: { login }, text: `Images from ${login.registry} are now pulled as ${login.username}.` };
  });

  const logout = registries.command('logout').description('remove a login').argument('<registry>');
  action(logout, async ({ client, args: [registry = ''] }) => {
    await client.registries.logout(registry);
    return { json: { removed: registry }, text: `Removed the login to ${registry}.` };
  });
}
