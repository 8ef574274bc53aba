import { z } from 'zod';

export const serviceNameSchema = z.string().min(1).max(100).describe("One of the names in the project's `services`.");

export const serviceSchema = z.object({
  name: z.string(),
  type: z.enum(['web', 'worker', 'private', 'schedule', 'job']),
  static: z.boolean().describe('Whether it is served from files, and so has no process and no output.'),
  paths: z.array(z.string()).describe('The prefixes that a web service answers.'),
  schedule: z.object({ cron: z.string(), timeZone: z.string() }).nullable(),
  state: z.enum(['online', 'starting', 'asleep', 'crashed', 'scheduled']),
});
export type LiveService = z.infer<typeof serviceSchema>;

// Strict, since a misspelt `service` would otherwise restart them all.
export const restartBody = z.strictObject({
  service: serviceNameSchema.optional().describe('Default: all of them. Changed env restarts all of them anyway.'),
});
