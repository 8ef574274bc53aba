import { z } from 'zod';
import { sourceSchema } from './deployments.js';
import { serviceSchema } from './services.js';
import { warningSchema } from './warnings.js';

export const planBody = z.object({ source: sourceSchema });

export const planAnswer = z.object({
  services: z.array(serviceSchema.omit({ state: true })),
  dropped: z.array(z.string()).describe('Live services that nothing in the plan takes the place of.'),
  notes: z.array(z.string()).describe("What was chosen and why, as a publish's log would begin."),
  warnings: z.array(warningSchema).describe('Those that need no build to be found.'),
});
export type PlanAnswer = z.infer<typeof planAnswer>;
