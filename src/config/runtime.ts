import { z } from 'zod';
import { count, list } from './values.js';

const ranges = () =>
  list()
    .pipe(z.array(z.union([z.ipv4(), z.cidrv4()], 'must be IPv4 addresses or ranges, such as 10.0.0.5 or 10.0.0.0/24')))
    .prefault('');

export const runtimeSettings = {
  runtime: z.enum(['auto', 'process', 'docker', 'swarm']).default('auto').describe('Where builds and apps run.'),
  nodeImage: z
    .string()
    .optional()
    .describe(
      'The base for Node apps in containers, whatever version they ask for. Default: they are built in `node:24` and run in `node:24-slim`.',
    ),
  appMemoryMb: count().min(16).default(1024).describe("The memory limit of an app's container."),
  buildMemoryMb: count().min(16).default(4096).describe("The memory limit of a build's container."),
  containerCpus: z.coerce.number().min(0.01).default(2).describe('The cores that one container may use.'),
  containerProcesses: count().default(1024).describe('The processes and threads that one container may have.'),
  containerAccess: z
    .enum(['auto', 'direct', 'loopback'])
    .default('auto')
    .describe("How the gateway reaches `docker` apps: at the container's address, or at a port on 127.0.0.1."),
  tenantAllow: ranges().describe("Private addresses or ranges that other accounts' builds and apps may reach."),
  privateSubnets: z
    .cidrv4('must be an IPv4 range, such as 10.212.0.0/14')
    .refine((range) => Number(range.split('/')[1]) <= 24, 'must be a /24 or larger')
    .default('10.212.0.0/14')
    .describe('The addresses from which each project with private services gets a small network, in containers.'),
  registry: z
    .string()
    .regex(/^[a-z0-9.-]+(:\d+)?$/i, 'must be host:port, with no scheme or path')
    .optional()
    .describe('`host:port` of the image registry that `swarm` needs.'),
  registryAuth: z
    .string()
    .regex(/^[^:]+:.+$/, 'must be user:password')
    .optional()
    .describe('`user:password` for that registry.'),
  swarmGateways: ranges().describe('Addresses or ranges of gateways and orchestrators that are not on a Swarm node.'),
};
