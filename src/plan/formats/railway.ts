import { parse } from 'smol-toml';
import { z } from 'zod';
import { type Host, optionalText, present } from './host.js';

const schema = z.object({
  build: z.object({ buildCommand: optionalText }).nullish(),
  deploy: z.looseObject({ startCommand: optionalText }).nullish(),
});

const read: Host['read'] = async (files, path) => {
  const { build, deploy } = (await files.parsed(path, schema, path.endsWith('.toml') ? parse : JSON.parse)) ?? {};
  return {
    build: build?.buildCommand,
    start: deploy?.startCommand,
    ignored: present(deploy ?? {}, {
      preDeployCommand: 'set "release" in shiponce.json',
      cronSchedule: 'set "schedule" in shiponce.json',
    }),
  };
};

export const railway: Host[] = ['railway.json', 'railway.toml'].map((file) => ({ file, read }));
