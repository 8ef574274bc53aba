import { pino } from 'pino';
import { type Config, readConfig } from '../config/config.js';
import { dataFiles } from '../config/data-files.js';
import { appUrl } from '../config/public-url.js';
import { type Server, startServer } from './start-server.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes on a Ctrl-C that the terminal has already delivered. Only a later signal is a second request. */
const ECHO_MS = 1000;

/** Runs the server until it is told to stop. */
export async function serve(env: NodeJS.ProcessEnv): Promise<void> {
  const config = readConfig(env);
  const logger = pino({ level: config.logLevel, base: { instance: config.instance } }, pino.destination(2));

  const told = new Promise<void>((resolve) => {
    let firstAt: number | undefined;
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        firstAt ??= performance.now();
        if (performance.now() - firstAt > ECHO_MS) process.exit(1);
        resolve();
      });
    }
  });

  const server = await startServer(config, logger);
  process.stdout.write(banner(config, server, process.stdout.isTTY));
  await told;
  logger.info('Stopping');
  await server.stop();
}

/** The token is shown only to a person at a terminal, since other output ends up in log files. */
function banner(config: Config, { login, runtime }: Server, isTerminal: boolean): string {
  const tokenAt = config.adminToken ? 'SHIPONCE_ADMIN_TOKEN' : dataFiles(config.dataDir).adminToken;
  const lines = [
    login && isTerminal && `Workspace  ${login.url}/#token=${encodeURIComponent(login.token)}`,
    login && !isTerminal && `Workspace  ${login.url} (sign in with the token in ${tokenAt})`,
    config.roles.includes('gateway') && `Apps       ${appUrl(config, 'slug').replace('slug', '<slug>')}`,
    runtime && `Runtime    ${runtime}`,
    `Data       ${config.dataDir}`,
  ];
  return `Shiponce is ready (${config.roles.join(', ')})\n${lines
    .filter(Boolean)
    .map((line) => `  ${line}\n`)
    .join('')}`;
}
