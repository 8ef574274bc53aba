import type { Operations } from '../operation.js';

export const deploymentOperations = {
  'deployments.list': {
    method: 'GET',
    path: '/v1/projects/{project}/deployments',
    summary: "A project's history, newest first",
    access: 'project',
    query: ({ z, pageQuery }) =>
      pageQuery.extend({
        cursor: z.coerce
          .number<string>()
          .int()
          .min(0)
          .max(2 ** 31 - 1)
          .optional(),
      }),
    answer: (s) => s.deploymentPage,
  },
  'deployments.get': {
    method: 'GET',
    path: '/v1/deployments/{id}',
    summary: 'A deployment, waiting up to `wait` seconds for its final status',
    access: 'project',
    query: ({ z }) => z.object({ wait: z.coerce.number<number>().min(0).default(0) }),
    answer: (s) => s.deploymentAnswer,
    result: 'deployment',
  },
  'deployments.events': {
    method: 'GET',
    path: '/v1/deployments/{id}/events',
    summary: 'Status and log as server-sent events',
    access: 'project',
    headers: ({ z }) => z.looseObject({ 'last-event-id': z.coerce.number().int().min(0).optional() }),
    answer: 'events',
  },
  'deployments.logs': {
    method: 'GET',
    path: '/v1/deployments/{id}/logs',
    summary: 'The build log as text',
    access: 'project',
    query: ({ z }) => z.object({ lines: z.coerce.number<number>().int().min(1).optional() }),
    answer: 'text',
  },
  'deployments.cancel': {
    method: 'POST',
    path: '/v1/deployments/{id}/cancel',
    summary: 'Cancel a deployment, unless it is already live or has ended',
    access: 'project',
    repeatable: true,
    answer: (s) => s.deploymentAnswer,
    result: 'deployment',
  },
} as const satisfies Operations;
