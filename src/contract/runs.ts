import { z } from 'zod';

export const runSchema = z.object({
  id: z.string(),
  project: z.string(),
  number: z.number().describe("Rises with each of the project's runs."),
  service: z.string(),
  kind: z.enum(['release', 'schedule', 'command']),
  status: z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'skipped']),
  command: z.string().nullable().describe("Masked. Null before the start, and for an image's own command."),
  deploymentId: z.string().nullable().describe('The deployment whose release and env it runs with.'),
  exitCode: z.number().nullable().describe('Null unless the command ended by itself.'),
  reason: z.string().nullable().describe('Why it did not succeed.'),
  startedBy: z.string().nullable().describe('The name of the token that asked for it.'),
  dueAt: z.string().nullable().describe("The schedule's time that caused it."),
  createdAt: z.string(),
  startedAt: z.string().nullable(),
  finishedAt: z.string().nullable(),
});
export type Run = z.infer<typeof runSchema>;

export const runAnswer = z.object({ run: runSchema });
export const runPage = z.object({ runs: z.array(runSchema), nextCursor: z.string().nullable() });
export type RunPage = z.infer<typeof runPage>;

export const scheduleSchema = z.object({
  service: z.string(),
  cron: z.string(),
  timeZone: z.string(),
  nextAt: z.string().nullable().describe('Null in a preview, whose schedules run only when asked to.'),
  lastRun: runSchema.nullable(),
});
export type Schedule = z.infer<typeof scheduleSchema>;
export const scheduleList = z.object({ schedules: z.array(scheduleSchema) });

export const runServiceSchema = z.string().regex(/^[a-z0-9-]{1,30}$/, "This is not a service's name");

const commandRequest = z.strictObject({
  command: z
    .array(z.string().regex(/^[^\0]*$/, 'A word may not hold a NUL character'))
    .max(1000)
    .refine(([program]) => Boolean(program), 'Name the program to run')
    .refine((words) => words.join('').length <= 25_000, 'A command may have 25,000 characters. Send more as input')
    .describe('The program and its arguments. No shell reads them; for one, send `["sh", "-c", "..."]`.'),
  service: runServiceSchema.optional().describe("Whose files, volume and folder it gets. Default: the app's server."),
});
export type CommandRequest = z.infer<typeof commandRequest>;

export const execBody = commandRequest.extend({
  input: z.string().optional().describe('Its standard input.'),
  timeoutSeconds: z.number().positive().max(600).default(60),
});
export type ExecBody = z.input<typeof execBody>;
export const execAnswer = runAnswer.extend({ output: z.string().describe('Both streams, masked and bounded.') });

const terminalSize = z.object({ columns: z.int().min(1).max(10_000), rows: z.int().min(1).max(10_000) });

/** The text messages that a client sends to an attached run. See `attach.ts`. */
export const attachMessage = z.discriminatedUnion('type', [
  commandRequest.extend({ type: z.literal('start'), terminal: terminalSize.optional() }),
  terminalSize.extend({ type: z.literal('resize') }),
  z.object({ type: z.literal('end') }),
]);
export type AttachMessage = z.infer<typeof attachMessage>;
