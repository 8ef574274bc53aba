import { parse } from 'smol-toml';
import { z } from 'zod';
import { type Host, optionalText, variables } from './host.js';

const build = z.object({ base: optionalText, command: optionalText, publish: optionalText, environment: variables });
const schema = z.object({ build: build.optional(), context: z.object({ production: build.optional() }).optional() });

export const netlify: Host = {
  file: 'netlify.toml',
  async read(files, path) {
    const { build, context } = (await files.parsed(path, schema, parse)) ?? {};
    const { production } = context ?? {};
    const { NODE_VERSION: node, ...buildEnv } = { ...build?.environment, ...production?.environment };
    return {
      base: production?.base ?? build?.base,
      build: production?.command ?? build?.command,
      output: production?.publish ?? build?.publish,
      node,
      buildEnv,
    };
  },
};
