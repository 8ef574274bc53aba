import type { Command } from 'commander';
import type { Account, Limits } from '../../../contract/accounts.js';
import { action, allPages } from '../action.js';
import { bytes, columns, table, warn } from '../output.js';
import { count, duration, orNone, size } from '../values.js';

type Options = Partial<
  Record<'projects' | 'storage' | 'appDisk' | 'requests' | 'buildTime' | 'parallelBuilds' | 'parallelRuns', number>
> & {
  name?: string;
  email?: string;
};

const withDetails = (command: Command) =>
  command
    .option('--email <address>', 'where failure emails go')
    .option('--projects <count>', 'most projects, or none', orNone(count))
    .option('--storage <size>', 'most storage, such as 2GB, or none', orNone(size))
    .option('--app-disk <size>', 'most files and database for each app, such as 5GB, or none', orNone(size))
    .option('--requests <count>', 'most API requests a minute, or none', orNone(count))
    .option('--build-time <duration>', 'longest build, such as 15m, or none', orNone(duration))
    .option('--parallel-runs <count>', 'most scheduled runs and commands at once, or none', orNone(count))
    .option('--parallel-builds <count>', 'most builds at once, or none', orNone(count));

function limitsOf(options: Options): Partial<Limits> {
  const limit = (value: number | undefined) => (value === 0 ? null : value);
  return {
    projects: limit(options.projects),
    storageBytes: limit(options.storage),
    appDiskBytes: limit(options.appDisk),
    requestsPerMinute: limit(options.requests),
    buildSeconds: limit(options.buildTime),
    parallelBuilds: limit(options.parallelBuilds),
    parallelRuns: limit(options.parallelRuns),
  };
}

const details = (account: Account) => ({
  json: { account },
  text: columns([
    ['Account', `${account.name} (${account.id})${account.suspended ? ', suspended' : ''}`],
    ['Email', account.email],
    ['Projects', account.limits.projects ?? 'no limit'],
    ['Storage', account.limits.storageBytes ? bytes(account.limits.storageBytes) : 'no limit'],
    ['Disk for each app', account.limits.appDiskBytes ? bytes(account.limits.appDiskBytes) : 'no limit'],
    ['Requests a minute', account.limits.requestsPerMinute ?? 'no limit'],
    ['Build seconds', account.limits.buildSeconds ?? 'no limit'],
    ['Parallel builds', account.limits.parallelBuilds ?? 'no limit'],
    ['Parallel runs', account.limits.parallelRuns ?? 'no limit'],
  ]),
});

export function accountCommands(program: Command): void {
  const accounts = program.command('accounts').description('manage accounts (admin only)');

  action(accounts.command('list').description('list accounts'), async ({ client }) => {
    const all = (await allPages(client.accounts.list)).flatMap((page) => page.accounts);
    const rows = all.map((one) => [one.id, one.name, one.email, one.suspended ? 'suspended' : one.admin && 'admin']);
    return { json: { accounts: all }, text: table(['ID', 'NAME', 'EMAIL', 'NOTE'], rows, 'No accounts.') };
  });

  const show = accounts.command('show').description('show an account and its limits').argument('<id>');
  action(show, async ({ client, args: [id = ''] }) => details(await client.accounts.get(id)));

  const create = accounts.command('create').description('make an account and print its token').argument('<name>');
  action<Options>(withDetails(create), async ({ client, args: [name = ''], options }) => {
    const made = await client.accounts.create({ name, email: options.email, limits: limitsOf(options) });
    warn(`Made account ${made.account.id}. Keep its token now: it is not shown again.`);
    return { json: made, text: made.token };
  });

  const update = accounts.command('update').description("change an account's details or limits").argument('<id>');
  action<Options>(withDetails(update.option('--name <name>', 'a new name')), async ({ client, args, options }) => {
    const { name, email } = options;
    return details(await client.accounts.update(args[0] ?? '', { name, email, limits: limitsOf(options) }));
  });

  for (const [name, description] of Object.entries({ suspend: 'suspend an account', resume: 'lift a suspension' })) {
    action(accounts.command(name).description(description).argument('<id>'), async ({ client, args: [id = ''] }) =>
      details(await client.accounts.update(id, { suspended: name === 'suspend' })),
    );
  }
}
