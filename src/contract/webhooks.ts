import { z } from 'zod';
import type { Deployment } from './deployments.js';
import type { IncidentReport } from './incidents.js';
import { projectNameSchema } from './names.js';
import type { Run } from './runs.js';
import type { FinalStatus } from './statuses.js';

export const webhookSchema = z.object({
  id: z.string(),
  url: z.string(),
  project: z.string().nullable(),
  lastError: z.string().nullable().describe('Why the last delivery failed; null once one succeeds.'),
  createdAt: z.string(),
});
export type Webhook = z.infer<typeof webhookSchema>;

// Strict, since a misspelt `project` would otherwise report every project to the URL.
export const webhookBody = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'A webhook needs an http:// or https:// URL' }).max(2000),
  project: projectNameSchema.optional().describe('Report this project alone. Default: every project of the account.'),
});
export type WebhookBody = z.input<typeof webhookBody>;

export const newWebhookAnswer = z.object({
  webhook: webhookSchema,
  secret: z.string().describe('Verifies the signatures. It is shown only now.'),
});
export const webhookList = z.object({ webhooks: z.array(webhookSchema) });

/** The body that a webhook receives. */
export interface WebhookEvent {
  type: `deployment.${FinalStatus}` | 'run.failed' | 'app.incident';
  timestamp: string;
  /** `run.failed` has `run`, and `app.incident` has `incident`. With both, `deployment` is the live one. */
  data: { deployment: Deployment; run?: Run; incident?: IncidentReport };
}
