import { dataDirOf } from '../../config/data-dir.js';
import { type LocalLogin, localLoginPath } from '../../config/local-login.js';
import type { Client } from '../sdk/client.js';
import { CliError } from './cli-error.js';
import { nodeTransport } from './node-transport.js';
import { readSaved, save, savedPath } from './saved.js';

export const loginPath = () => savedPath('login.json');

export interface Login extends LocalLogin {
  /** Where the token came from, and how to get another. */
  origin: string;
}

const FROM_ENV = 'It came from SHIPONCE_TOKEN.';
const FROM_LOGIN = 'It came from `shiponce login`: log in again, or use the local server after `shiponce logout`.';
const FROM_LOCAL = "It was the local server's. Run this again if that has just restarted.";

/**
 * The server and token to use: the environment's, else those of `shiponce login`, else the local server's. A saved
 * token goes only to the address that it was saved with.
 */
export function findLogin(env: NodeJS.ProcessEnv): Login {
  const [url, token] = [env.SHIPONCE_URL?.trim(), env.SHIPONCE_TOKEN?.trim()];
  if (url && token) return { url, token, origin: FROM_ENV };

  const dataDir = dataDirOf(env);
  const local = readSaved<LocalLogin>(localLoginPath(dataDir));
  const remote = readSaved<LocalLogin>(loginPath());
  // Naming a data folder names its server.
  const known = env.SHIPONCE_DATA_DIR && !url ? [local] : [remote, local];
  const login = known.find((login) => login && (!url || sameAddress(login.url, url)));
  const byDefault = `http://127.0.0.1:${env.SHIPONCE_API_PORT?.trim() || 7400}`;
  if (token) return { url: login?.url ?? byDefault, token, origin: FROM_ENV };
  if (login) return { url: login.url, token: login.token, origin: login === remote ? FROM_LOGIN : FROM_LOCAL };

  throw new CliError(
    'not_logged_in',
    url
      ? `There is no token for ${url}. Set SHIPONCE_TOKEN, or run \`shiponce login ${url}\`.`
      : `No Shiponce server is running from ${dataDir}. Start one with \`shiponce serve\`, or use another with \`shiponce login URL\`.`,
  );
}

function sameAddress(one: string, other: string): boolean {
  const spelled = (url: string) =>
    URL.canParse(url) ? new URL(url).href.replace('://localhost:', '://127.0.0.1:').replace(/\/+$/, '') : url;
  return spelled(one) === spelled(other);
}

export async function connect(login: LocalLogin): Promise<Client> {
  const { createClient } = await import('../sdk/client.js');
  return createClient({ ...login, via: 'cli', transport: nodeTransport });
}

/** Puts a new secret in the saved login, if that holds the token in use. */
export function replaceSavedToken(env: NodeJS.ProcessEnv, token: string): boolean {
  const saved = readSaved<LocalLogin>(loginPath());
  if (saved?.token !== findLogin(env).token) return false;
  save(loginPath(), { ...saved, token });
  return true;
}
