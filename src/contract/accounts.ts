import { z } from 'zod';
import { projectNameSchema } from './names.js';

const limit = z.number().positive().nullable();

/** null is no limit. */
export const limitsSchema = z.object({
  projects: limit,
  storageBytes: limit,
  requestsPerMinute: limit,
  buildSeconds: limit,
  parallelBuilds: limit,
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

export const accountBody = z.object({
  name: z.string().min(1).max(100),
  email: z.email().optional(),
  limits: limitsSchema.partial().optional(),
});
export type AccountBody = z.input<typeof accountBody>;

export const accountPatch = accountBody.partial().extend({ suspended: z.boolean().optional() });
export type AccountPatch = z.input<typeof accountPatch>;

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string().nullable(),
  expiresAt: z.string().nullable(),
  createdAt: z.string(),
});
export type Token = z.infer<typeof tokenSchema>;

export const tokenBody = z.object({
  name: z.string().min(1).max(100),
  project: projectNameSchema.optional(),
  expiresInSeconds: z.number().positive().optional(),
});
export type TokenBody = z.input<typeof tokenBody>;

export const whoamiSchema = z.object({
  account: accountSchema,
  token: tokenSchema,
  usage: z.object({ projects: z.number(), storageBytes: z.number() }),
});
export type Whoami = z.infer<typeof whoamiSchema>;
