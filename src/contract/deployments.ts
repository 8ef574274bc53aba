import { z } from 'zod';
import { digestSchema, idSchema, slugSchema } from './names.js';
import { KINDS, STATUSES } from './statuses.js';
import { warningSchema } from './warnings.js';
import { wholeRecord } from './whole-record.js';

const time = z.string().describe('ISO 8601, by the clock of the database.');

const deploymentErrorSchema = z.object({
  code: z.string(),
  message: z.string(),
  stage: z.enum(STATUSES).describe('The status it failed in.'),
  service: z.string().optional().describe('The one that failed.'),
  cause: z
    .enum([
      'missing_variable',
      'missing_module',
      'command_not_found',
      'syntax_error',
      'type_error',
      'code_error',
      'out_of_memory',
    ])
    .optional()
    .describe('What the output of a build, release command or start shows.'),
  file: z.string().optional().describe('A path in the source.'),
  line: z.number().optional(),
  variables: z.array(z.string()).optional().describe('With `missing_variable`, the names to set.'),
  fix: z.string().optional(),
});
export type DeploymentError = z.infer<typeof deploymentErrorSchema>;

export const deploymentSchema = z.object({
  id: z.string(),
  project: z.string(),
  number: z.number().describe("Counts the project's deployments from 1."),
  kind: z.enum(KINDS),
  status: z.enum(STATUSES),
  slug: z.string().nullable(),
  url: z.string().nullable(),
  error: deploymentErrorSchema.nullable(),
  warnings: z.array(warningSchema).describe('What the publisher should know, though it did not stop the deployment.'),
  supersededBy: z.string().nullable(),
  source: z.string().nullable().describe('The digest of its files. Publish it to ship the same files again.'),
  inputs: z.string().describe('Equal for two deployments with the same files, env and slug.'),
  rollbackOf: z.string().nullable(),
  live: z.boolean().describe('Whether visitors see it now.'),
  restorable: z.boolean().describe('Whether its release is kept, so that a rollback can name it.'),
  startedBy: z
    .object({
      token: z.string().describe("The token's name."),
      via: z.string().describe('The `Shiponce-Client` header: `cli`, `agent`, `workspace` or `api`.'),
      address: z.string(),
    })
    .nullable(),
  createdAt: time,
  buildingAt: time.nullable(),
  releasingAt: time.nullable(),
  finishedAt: time.nullable(),
});
export type Deployment = z.infer<typeof deploymentSchema>;

export const inlineFilesSchema = wholeRecord(
  z.record(z.string(), z.union([z.string(), z.object({ base64: z.base64() })])),
).describe('Path to text, or to `{ base64 }`.');
export type InlineFiles = z.infer<typeof inlineFilesSchema>;

export const sourceSchema = z.union(
  [
    z.strictObject({ files: inlineFilesSchema }),
    z.strictObject({ digest: digestSchema }),
    z.strictObject({
      image: z.string().max(512).describe('A ready-made image, run as it is.'),
      port: z.int().min(1).max(65_535).optional().describe('Where it listens. Default: the port that it exposes.'),
    }),
    z.strictObject({
      base: digestSchema.describe("An earlier source, such as a deployment's, that these files are laid over."),
      files: inlineFilesSchema,
      remove: z.array(z.string()).optional(),
    }),
  ],
  'Send { files: { path: text or { base64 } } }, the same with the { base } that it changes, { image: name }, or { digest } from POST /v1/sources',
);
export type Source = z.infer<typeof sourceSchema>;

const ifBusy = z.enum(['reject', 'queue']).default('reject');
const force = z.boolean().default(false).describe('Deploy even if these inputs are live.');

const allowDataLoss = z
  .boolean()
  .default(false)
  .describe('Let the release command drop tables or columns that hold data, and delete rows.');

export const publishBody = z.object({
  source: sourceSchema,
  slug: slugSchema.optional(),
  ifBusy,
  force,
  allowDataLoss,
  allowDroppedServices: z.boolean().optional().describe("Lets an agent's publish take a live service away."),
  // Refused by name, as ignoring it would publish.
  dryRun: z.literal(false, 'For a dry run, send the source to /v1/projects/{project}/plan').optional(),
});
export type PublishBody = z.input<typeof publishBody>;

export const previewBody = z.object({
  source: sourceSchema,
  label: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9-]{0,18}[a-z0-9])?$/, 'A label is 1 to 20 lowercase letters, digits and dashes')
    .default('preview')
    .describe('Publishing to the same label again keeps its URL.'),
  expiresInSeconds: z.number().positive().max(2_592_000).default(86_400),
  copyData: z
    .boolean()
    .default(false)
    .describe("Replace the preview's files and database with a copy of the project's."),
  ifBusy,
  force,
  allowDataLoss,
});
export type PreviewBody = z.input<typeof previewBody>;

export const rollbackBody = z.object({ deploymentId: idSchema, ifBusy, force });
export type RollbackBody = z.input<typeof rollbackBody>;

export const renameBody = z.object({ slug: slugSchema });

/** The 200 and 202 answers of everything that takes the claim. */
export const acceptedSchema = z.object({
  deployment: deploymentSchema,
  behind: z.string().optional().describe('The running deployment that this one waits for.'),
  alreadyLive: z.literal(true).optional(),
  envDiffers: z.array(z.string()).optional().describe("A rollback's variables that differ from today's."),
});
export type Accepted = z.infer<typeof acceptedSchema>;

export const deploymentAnswer = z.object({ deployment: deploymentSchema });
export const deploymentPage = z.object({ deployments: z.array(deploymentSchema), nextCursor: z.string().nullable() });
export type DeploymentPage = z.infer<typeof deploymentPage>;

/**
 * Server-sent events of a deployment. The SSE event name is `type`, and its data is this object as JSON. Each has a
 * higher SSE id than the last, and log events hold whole lines. The stream ends after the event with a final status.
 */
export type DeploymentEvent = { type: 'status'; deployment: Deployment } | { type: 'log'; text: string };
