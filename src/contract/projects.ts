import { z } from 'zod';
import { deploymentSchema } from './deployments.js';
import { incidentSchema } from './incidents.js';
import { serviceSchema } from './services.js';
import { wholeRecord } from './whole-record.js';

const projectSettings = z.object({
  sleepAfterSeconds: z
    .number()
    .min(1)
    .max(2_592_000)
    .nullable()
    .describe('Idle time before the app stops; null: never.'),
});
export type ProjectSettings = z.infer<typeof projectSettings>;

const storedDataSchema = z.object({
  project: z.string().describe('The project itself, or one of its previews.'),
  kind: z.enum(['files', 'database']),
  description: z.string(),
});
export type StoredData = z.infer<typeof storedDataSchema>;

export const projectSchema = z.object({
  name: z.string().describe("A preview's is `<parent>~<label>`."),
  parent: z.string().nullable().describe('For a preview, the name of its project.'),
  label: z.string().nullable().describe('For a preview, what tells it from the other previews of its project.'),
  slug: z.string().nullable(),
  url: z.string().nullable(),
  state: z
    .enum(['offline', 'online', 'starting', 'asleep', 'crashed'])
    .describe('What visitors get, whatever is being published.'),
  services: z.array(serviceSchema).describe('Those of the live release.'),
  incidents: z.array(incidentSchema).describe("The live deployment's trouble in the last hour, newest first."),
  live: deploymentSchema.nullable(),
  running: deploymentSchema.nullable().describe('The deployment that holds the claim.'),
  next: deploymentSchema.nullable().describe('The follow-up that waits for the claim.'),
  latest: deploymentSchema.nullable(),
  hasVolume: z.boolean().describe('Whether it keeps files.'),
  data: z.array(storedDataSchema).describe('What deleting it would erase, which then needs `deleteVolume`.'),
  ...projectSettings.shape,
  expiresAt: z.string().nullable().describe('Set on previews.'),
  createdAt: z.string(),
});
export type Project = z.infer<typeof projectSchema>;

export const projectAnswer = z.object({ project: projectSchema });
export const projectPage = z.object({ projects: z.array(projectSchema), nextCursor: z.string().nullable() });
export type ProjectPage = z.infer<typeof projectPage>;

export const projectPatch = projectSettings.partial().strict();
export type ProjectPatch = z.infer<typeof projectPatch>;

export const envPatch = wholeRecord(
  z.record(
    z.string().regex(/^[A-Za-z_][A-Za-z0-9_]{0,254}$/),
    z
      .string()
      .max(65_536)
      .refine((value) => !value.includes('\0'), 'A value may not hold a NUL character')
      .nullable(),
    {
      error: (issue) =>
        issue.code === 'invalid_key'
          ? 'A name is letters, digits and underscores, not starting with a digit'
          : undefined,
    },
  ),
);
export type EnvPatch = z.infer<typeof envPatch>;

export const envQuery = z.object({
  previews: z
    .stringbool()
    .optional()
    .describe("The variables that all of the project's previews get, in place of its own."),
});

export const envImportBody = z.object({ dotenv: z.string().max(1_000_000).describe('The text of a `.env` file.') });

/** Values never leave the server. */
export const envAnswer = z.object({
  names: z.array(z.string()),
  pending: z
    .array(z.string())
    .describe("Names whose value differs from the live app's, until the next publish or restart."),
});
export type EnvAnswer = z.infer<typeof envAnswer>;

export const slugAnswer = z.object({
  slug: z.string(),
  url: z.string(),
  available: z.boolean(),
  suggestion: z.string().optional(),
});
export type SlugAnswer = z.infer<typeof slugAnswer>;
