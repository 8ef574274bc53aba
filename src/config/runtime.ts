import { z } from 'zod';

export const runtimeSettings = {
  runtime: z.enum(['auto', 'process', 'docker', 'swarm']).default('auto').describe('Where builds and apps run.'),
  nodeImage: z.string().default('node:24-slim').describe('The base for Node apps in containers.'),
  registry: z.string().optional().describe('`host:port` of the image registry that `swarm` needs.'),
};
