import { z } from 'zod';
import { count, list, port, seconds } from './values.js';

export const coreSettings = {
  dataDir: z.string().describe("Holds the database file, blobs, releases and keys. Default: the user's data folder."),
  databaseUrl: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must start with postgres://')
    .optional()
    .describe('A PostgreSQL URL. Without it, SQLite in the data folder.'),
  secretKey: z
    .string()
    .min(32)
    .optional()
    .describe('Encrypts env values and keys. Without it, `secret.key` in the data folder, made on first start.'),
  adminToken: z.string().optional().describe('The admin token. Without it, one is made on first start.'),
  roles: list()
    .pipe(z.array(z.enum(['api', 'orchestrator', 'gateway'])).min(1))
    .prefault('api,orchestrator,gateway')
    .describe('What this process does.'),
  instance: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'may hold letters, digits, dots, dashes and underscores')
    .default('main')
    .describe('Processes that share a data folder each have their own name.'),
  apiHost: z.string().default('127.0.0.1').describe('The address that the API binds.'),
  apiPort: port().min(1).default(7400).describe('The port of the API and the workspace.'),
  metricsPort: port()
    .optional()
    .describe('A port for `/healthz` and `/metrics` alone, for a process without the `api` role.'),
  heartbeatSeconds: seconds().default(30).describe('How often a worker renews its claim.'),
  leaseSeconds: seconds().default(300).describe('The silence after which a claim can be taken.'),
  parallelBuilds: count().default(4).describe('Builds that one orchestrator runs at once.'),
  parallelRuns: count().default(20).describe('Scheduled runs that one orchestrator has at once. Others wait.'),
  startSeconds: seconds().default(120).describe('How long a new instance may take to answer HTTP.'),
  pageCheckSeconds: seconds()
    .default(0.045)
    .describe("How long a publish waits for a new server's page, scripts and styles."),
  drainSeconds: seconds().default(30).describe('How long WebSockets and event streams outlast a switch.'),
  unresponsiveSeconds: seconds()
    .default(15)
    .describe('How long an app whose visits hang may leave a probe unanswered before it is restarted.'),
  silentGatewaySeconds: seconds()
    .default(600)
    .describe('How long replaced instances are kept for a gateway that is cut off from the database.'),
  keepReleases: count().default(10).describe('Releases of a project that are kept for rollback.'),
  keepDeployments: count().default(100).describe("Deployments, with their logs, kept as a project's history."),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info').describe('Detail of the server log.'),
};
