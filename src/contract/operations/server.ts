import type { Operations } from '../operation.js';

/** What a process of any role answers. */
export const serverOperations = {
  'server.health': {
    method: 'GET',
    path: '/healthz',
    summary: 'Answers once the server is ready',
    access: 'public',
    answer: ({ z }) => z.object({ ok: z.literal(true) }),
  },
  'server.openapi': {
    method: 'GET',
    path: '/v1/openapi.json',
    summary: 'The OpenAPI description of these routes',
    access: 'public',
    answer: ({ z }) => z.record(z.string(), z.unknown()),
  },
  'server.metrics': {
    method: 'GET',
    path: '/metrics',
    summary: 'Prometheus metrics',
    access: 'admin',
    answer: 'text',
  },
} as const satisfies Operations;
