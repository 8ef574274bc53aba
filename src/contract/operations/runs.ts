import type { Operations } from '../operation.js';

export const runOperations = {
  'runs.list': {
    method: 'GET',
    path: '/v1/projects/{project}/runs',
    summary: "A project's runs, newest first",
    access: 'project',
    query: ({ z, pageQuery, runServiceSchema }) =>
      pageQuery.extend({
        cursor: z.coerce.number<string>().int().min(0).optional(),
        service: runServiceSchema.optional(),
      }),
    answer: (s) => s.runPage,
  },
  'runs.exec': {
    method: 'POST',
    path: '/v1/projects/{project}/runs',
    summary: 'Run a command in the live release, and answer with its masked output when it has ended',
    access: 'account',
    body: (s) => s.execBody,
    answer: (s) => s.execAnswer,
    waitSeconds: 600,
  },
  'runs.get': {
    method: 'GET',
    path: '/v1/runs/{id}',
    summary: 'A run, waiting up to `wait` seconds for its end',
    access: 'project',
    query: ({ z }) => z.object({ wait: z.coerce.number<number>().min(0).default(0) }),
    answer: (s) => s.runAnswer,
    result: 'run',
  },
  'runs.output': {
    method: 'GET',
    path: '/v1/runs/{id}/output',
    summary: "A run's masked output so far, as text",
    access: 'project',
    answer: 'text',
  },
  'runs.cancel': {
    method: 'POST',
    path: '/v1/runs/{id}/cancel',
    summary: 'Cancel a run, unless it has ended',
    access: 'project',
    repeatable: true,
    answer: (s) => s.runAnswer,
    result: 'run',
    waitSeconds: 10,
  },
  'schedules.list': {
    method: 'GET',
    path: '/v1/projects/{project}/schedules',
    summary: 'The schedules of the live release, with their next time and last run',
    access: 'project',
    answer: (s) => s.scheduleList,
    result: 'schedules',
  },
  'schedules.run': {
    method: 'POST',
    path: '/v1/projects/{project}/schedules/{service}/run',
    summary: 'Run a schedule now, or as soon as its present run has ended',
    access: 'project',
    params: ({ z, runServiceSchema }) => z.object({ service: runServiceSchema }),
    answer: (s) => s.runAnswer,
    status: 202,
    result: 'run',
  },
} as const satisfies Operations;
