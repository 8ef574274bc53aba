import { z } from 'zod';

/** From the mildest to the worst. */
export const INCIDENT_KINDS = ['server_errors', 'crash', 'crash_loop', 'out_of_memory', 'disk_full'] as const;

export const incidentSchema = z.object({
  id: z.string(),
  service: z.string(),
  deploymentId: z.string(),
  kind: z.enum(INCIDENT_KINDS).describe('The worst that has happened in it.'),
  message: z.string(),
  startedAt: z.string(),
  lastAt: z.string().describe('When it last happened.'),
});
export type Incident = z.infer<typeof incidentSchema>;

const failedRequestSchema = z.object({
  service: z.string(),
  method: z.string(),
  path: z.string().describe('Without its query, and with secrets masked.'),
  status: z.number(),
  count: z.number(),
  lastAt: z.string(),
});
export type FailedRequest = z.infer<typeof failedRequestSchema>;

const incidentReportSchema = incidentSchema.extend({
  requests: z.array(failedRequestSchema).describe('Those that failed as it began.'),
  output: z.string().describe("The end of the service's output at that time, masked."),
});
export type IncidentReport = z.infer<typeof incidentReportSchema>;

export const errorsAnswer = z.object({
  incidents: z.array(incidentReportSchema).describe('Newest first, also those of earlier deployments.'),
  requests: z.array(failedRequestSchema).describe('What the live deployment lately answered with 5xx, newest first.'),
});
export type ErrorsAnswer = z.infer<typeof errorsAnswer>;
