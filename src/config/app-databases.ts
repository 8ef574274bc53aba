import { z } from 'zod';
import { count, port } from './values.js';

export const appDatabaseSettings = {
  appDatabaseUrl: z
    .url({
      protocol: /^postgres(ql)?$/,
      hostname: /^[^%]+$/,
      error: 'must be a URL such as postgres://user:password@host:5432/postgres',
    })
    .optional()
    .describe(
      "The PostgreSQL cluster for apps' databases, with a user that may create databases and roles. Without it, Shiponce runs one.",
    ),
  postgresImage: z
    .string()
    .default('pgvector/pgvector:pg17')
    .describe('The image of the cluster that Shiponce runs, and of `pg_dump` and `pg_restore`.'),
  appDatabasePort: port()
    .optional()
    .describe('The port of the cluster that Shiponce runs. Without it, a free one is chosen once.'),
  appDatabaseConnections: count().default(50).describe('The connections that one app may have to its database.'),
  maxDumpMb: count().default(10_000).describe('The largest dump that can be imported, once unpacked.'),
  rehearsalMb: count()
    .default(500)
    .describe('For a larger database, the release command is rehearsed without the rows.'),
};
