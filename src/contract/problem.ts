import { z } from 'zod';

/** An RFC 9457 problem document. */
export const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  code: z.string(),
  detail: z.string(),
  deploymentId: z.string().optional(),
  sameInputs: z.boolean().optional(),
  suggestion: z.string().optional(),
});
export type Problem = z.infer<typeof problemSchema>;
