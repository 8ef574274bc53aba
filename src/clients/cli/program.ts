import { Command } from 'commander';
import { packageVersion } from '../../config/version.js';
import { accountCommands } from './commands/accounts.js';
import { changeCommands } from './commands/changes.js';
import { databaseCommands } from './commands/database.js';
import { domainCommands } from './commands/domains.js';
import { envCommands } from './commands/env.js';
import { loginCommands } from './commands/login.js';
import { logsCommand } from './commands/logs.js';
import { mcpCommand } from './commands/mcp.js';
import { operationCommands } from './commands/operations.js';
import { planCommand } from './commands/plan.js';
import { projectCommands } from './commands/projects.js';
import { publishCommands } from './commands/publish.js';
import { registryCommands } from './commands/registries.js';
import { runCommands } from './commands/runs.js';
import { serveCommand } from './commands/serve.js';
import { snapshotCommands } from './commands/snapshots.js';
import { tokenCommands } from './commands/tokens.js';
import { webhookCommands } from './commands/webhooks.js';

/** Every command of `shiponce`. Each loads what it needs only when it runs. */
export function createProgram(): Command {
  const program = new Command('shiponce')
    .description('Publish a folder to a live URL, once.')
    .version(packageVersion(), '-v, --version')
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();

  program.commandsGroup('Publishing:');
  publishCommands(program);
  planCommand(program);
  projectCommands(program);
  logsCommand(program);
  changeCommands(program);
  snapshotCommands(program);
  envCommands(program);
  databaseCommands(program);
  domainCommands(program);
  runCommands(program);

  program.commandsGroup('Access:');
  loginCommands(program);
  tokenCommands(program);
  accountCommands(program);
  webhookCommands(program);
  registryCommands(program);
  mcpCommand(program);

  program.commandsGroup('Server:');
  serveCommand(program);
  operationCommands(program);
  return program;
}
