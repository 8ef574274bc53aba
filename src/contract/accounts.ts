import { z } from 'zod';
import { projectNameSchema } from './names.js';

const limit = z.int().positive().nullable();

const label = z
  .string()
  .min(1)
  .max(100)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'A name may not hold control characters');

/** null is no limit. */
export const limitsSchema = z.object({
  projects: limit,
  storageBytes: limit,
  appDiskBytes: limit.describe("Of each app's own files and database."),
  requestsPerMinute: limit,
  buildSeconds: z.number().positive().max(2_000_000).nullable(),
  parallelBuilds: limit,
  parallelRuns: limit,
});
export type Limits = z.infer<typeof limitsSchema>;

export const accountSchema = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string().nullable(),
  admin: z.boolean(),
  suspended: z.boolean(),
  limits: limitsSchema,
  createdAt: z.string(),
});
export type Account = z.infer<typeof accountSchema>;

export const accountAnswer = z.object({ account: accountSchema });
export const newAccountAnswer = accountAnswer.extend({ token: z.string().describe('Shown only this once.') });
export const accountPage = z.object({ accounts: z.array(accountSchema), nextCursor: z.string().nullable() });
export type AccountPage = z.infer<typeof accountPage>;

export const accountBody = z.strictObject({
  name: label,
  email: z.email().max(254).nullable().optional().describe('Receives failure emails.'),
  limits: limitsSchema.partial().strict().optional().describe("Those left out stay; at first they are the server's."),
});
export type AccountBody = z.input<typeof accountBody>;

export const accountPatch = accountBody.partial().extend({ suspended: z.boolean().optional() });
export type AccountPatch = z.input<typeof accountPatch>;

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string().nullable(),
  expiresAt: z.string().nullable(),
  madeBy: z.string().nullable().describe('The id of the token that made it, if that is known.'),
  createdAt: z.string(),
});
export type Token = z.infer<typeof tokenSchema>;

export const tokenList = z.object({ tokens: z.array(tokenSchema) });
export const newTokenAnswer = z.object({ token: tokenSchema, secret: z.string().describe('Shown only this once.') });
export type NewToken = z.infer<typeof newTokenAnswer>;

export const revokedAnswer = z.object({
  alsoRevoked: z.array(tokenSchema).describe('What the token made in its own account, at any depth.'),
  issued: z
    .array(tokenSchema.extend({ accountId: z.string() }))
    .describe('What it, or one of those, made for other accounts. These still work.'),
});
export type Revoked = z.infer<typeof revokedAnswer>;

// Strict, since a misspelt `project` would otherwise give a token for the whole account.
export const tokenBody = z.strictObject({
  name: label,
  project: projectNameSchema.optional().describe('Limits the token to this project and its previews.'),
  expiresInSeconds: z
    .number()
    .positive()
    .max(3_153_600_000)
    .optional()
    .describe('Without it, the token expires when the one that makes it does.'),
});
export type TokenBody = z.input<typeof tokenBody>;

export const whoamiSchema = z.object({
  account: accountSchema,
  token: tokenSchema,
  usage: z
    .object({ projects: z.number(), storageBytes: z.number() })
    .nullable()
    .describe("Null for a project's token."),
});
export type Whoami = z.infer<typeof whoamiSchema>;
