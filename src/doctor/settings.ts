import { configSchema, readConfig, variableOf } from '../config/config.js';
import { type Finding, ok, warn } from './finding.js';

/** Read by clients, which may share an environment with the server. */
const CLIENT_KEYS = ['url', 'token'];

export function checkSettings(env: NodeJS.ProcessEnv): Finding {
  const { roles } = readConfig(env);
  const known = [...Object.keys(configSchema.shape), ...CLIENT_KEYS].map(variableOf);
  const unknown = Object.keys(env).filter((name) => name.startsWith('SHIPONCE_') && !known.includes(name));
  if (unknown.length > 0)
    return warn(`Shiponce ignores ${unknown.join(', ')}. Check the spelling in docs/settings.md.`);
  return ok(`Valid, for the roles ${roles.join(', ')}, on Node ${process.versions.node}.`);
}
