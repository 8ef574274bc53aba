import { z } from 'zod';

export const warningSchema = z.object({
  code: z.string().describe('Stable, such as `files_withheld`.'),
  message: z.string().describe('The cause and the next step.'),
});
export type Warning = z.infer<typeof warningSchema>;
