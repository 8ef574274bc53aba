import { z } from 'zod';

const cells = z.array(z.array(z.string().nullable())).describe("Each value in PostgreSQL's own text.");

export const databaseView = z.object({
  version: z.number().describe('The major version of PostgreSQL.'),
  bytes: z.number(),
  tables: z.array(
    z.object({
      schema: z.string(),
      name: z.string(),
      columns: z.array(z.object({ name: z.string(), type: z.string() })),
      rows: z.number(),
      estimated: z.boolean().describe('Large tables are not counted.'),
    }),
  ),
});
export type DatabaseView = z.infer<typeof databaseView>;

export const databaseRowsQuery = z.object({
  table: z.string().min(1).max(63),
  schema: z.string().min(1).max(63).default('public'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,12}$/)
    .optional(),
});
export const databaseRows = z.object({ columns: z.array(z.string()), rows: cells, nextCursor: z.string().nullable() });
export type DatabaseRows = z.infer<typeof databaseRows>;

export const queryBody = z.object({
  sql: z
    .string()
    .min(1)
    .regex(/^[^\0]*$/, 'SQL holds no NUL character')
    .describe('Several statements are one transaction.'),
  readOnly: z.boolean().default(false),
  timeoutSeconds: z.number().positive().max(600).default(60),
});
const queryResult = z.object({
  command: z.string().describe('Such as `SELECT` or `UPDATE`.'),
  rowCount: z.number().nullable(),
  columns: z.array(z.string()),
  rows: cells.describe("The first 10,000, each value in PostgreSQL's own text."),
});
export type QueryResult = z.infer<typeof queryResult>;
export const queryAnswer = z.object({ results: z.array(queryResult) });

const uploadId = z.string().regex(/^[\da-z]{1,12}_f[\da-f]{12}$/, 'must be the uploadId of an uploaded dump');
export const dumpUploadAnswer = z.object({ uploadId, tables: z.number() });
export const importBody = z.object({ uploadId });
