import { z } from 'zod';

export const domainSchema = z.object({
  name: z.string(),
  url: z.string(),
  verified: z.boolean(),
  proof: z.object({ type: z.literal('TXT'), name: z.string(), value: z.string() }),
  certificate: z.object({ expiresAt: z.string().nullable(), error: z.string().nullable() }),
});
export type Domain = z.infer<typeof domainSchema>;

export const domainBody = z.object({ name: z.string().max(1000).describe('A host name, in any script or case.') });
export const domainAnswer = z.object({ domain: domainSchema });
export const domainList = z.object({ domains: z.array(domainSchema) });
