import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import type { Config } from '../../config/config.js';

const HUB = 'https://index.docker.io/v1/';

const dockerConfig = z
  .object({
    auths: z.record(z.string(), z.object({ auth: z.string(), identitytoken: z.string() }).partial()),
    credsStore: z.string(),
    credHelpers: z.record(z.string(), z.string()),
  })
  .partial();

const hostOf = (address: string) =>
  address.replace(/^https?:\/\/|\/.*/g, '').replace(/^(index|registry-1)\.docker\.io$/, 'docker.io');

/** The login for an image's registry that `docker login` saved for the server's user, or that the settings give. */
export async function operatorLogin(config: Pick<Config, 'registry' | 'registryAuth'>, image: string) {
  const host = hostOf(/^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io');
  const serveraddress = host === 'docker.io' ? HUB : host;
  const fromPair = (pair = '') => {
    const [, username, password] = /^([^:]+):(.+)$/s.exec(pair) ?? [];
    return username ? { username, password, serveraddress } : undefined;
  };
  if (host === config.registry && config.registryAuth) return fromPair(config.registryAuth);

  const path = join(process.env.DOCKER_CONFIG ?? join(homedir(), '.docker'), 'config.json');
  const saved = await readFile(path, 'utf8')
    .then((text) => dockerConfig.parse(JSON.parse(text)))
    .catch(() => undefined);
  const helper = saved?.credHelpers?.[serveraddress] ?? saved?.credsStore;
  if (helper) {
    const answer = await execa(`docker-credential-${helper}`, ['get'], { input: serveraddress, timeout: 10_000 })
      .then(({ stdout }) => z.object({ Username: z.string(), Secret: z.string() }).parse(JSON.parse(stdout)))
      .catch(() => undefined);
    if (answer?.Username === '<token>') return { identitytoken: answer.Secret, serveraddress };
    if (answer) return { username: answer.Username, password: answer.Secret, serveraddress };
  }
  const [, entry] = Object.entries(saved?.auths ?? {}).find(([address]) => hostOf(address) === host) ?? [];
  if (entry?.identitytoken) return { identitytoken: entry.identitytoken, serveraddress };
  return fromPair(Buffer.from(entry?.auth ?? '', 'base64').toString());
}
