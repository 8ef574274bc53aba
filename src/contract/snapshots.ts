import { z } from 'zod';
import { idSchema } from './names.js';

export const snapshotSchema = z.object({
  id: z.string(),
  number: z.number().describe("Counts the project's snapshots from 1."),
  reason: z
    .enum(['deployment', 'restore', 'daily', 'request', 'backup'])
    .describe(
      'It was taken before a deployment, before a restore, on the schedule or on request, or it came from a backup.',
    ),
  before: z.number().nullable().describe('The number of the deployment that it was taken for.'),
  release: z
    .object({
      deploymentId: z.string(),
      number: z.number(),
      restorable: z.boolean().describe('Whether it is kept, so that a restore can bring it back too.'),
    })
    .nullable()
    .describe('What was live when it was taken.'),
  hasDatabase: z.boolean(),
  files: z.number(),
  bytes: z.number().describe('The size of its data. Snapshots share what they have in common.'),
  createdAt: z.string(),
});
export type Snapshot = z.infer<typeof snapshotSchema>;
export type SnapshotReason = Snapshot['reason'];

export const snapshotAnswer = z.object({ snapshot: snapshotSchema });

export const snapshotList = z.object({
  snapshots: z.array(snapshotSchema).describe('Newest first.'),
  storedBytes: z.number().describe("What the project's snapshots count in the account's storage."),
  disk: z.object({
    bytes: z.number().nullable().describe("The app's files and database, when they were last measured."),
    limitBytes: z.number().nullable(),
    full: z.boolean().describe('Whether the app is stopped for being over the limit.'),
  }),
});
export type SnapshotList = z.infer<typeof snapshotList>;

export const snapshotQuery = z.object({
  deploymentId: idSchema.optional().describe("Only those taken while this deployment's release was live."),
});

// Strict, since a misspelt `withRelease` would otherwise put old data under new code.
export const restoreBody = z.strictObject({
  snapshotId: idSchema,
  withRelease: z.boolean().default(false).describe('Also bring back the files and env that were live then.'),
});
