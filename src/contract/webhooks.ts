import { z } from 'zod';

export const webhookSchema = z.object({
  id: z.string(),
  url: z.string(),
  project: z.string().nullable(),
  lastError: z.string().nullable(),
  createdAt: z.string(),
});
export type Webhook = z.infer<typeof webhookSchema>;
