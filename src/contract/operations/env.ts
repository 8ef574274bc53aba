import type { Operations } from '../operation.js';

export const envOperations = {
  'env.list': {
    method: 'GET',
    path: '/v1/projects/{project}/env',
    summary: "The names of a project's variables",
    access: 'project',
    query: (s) => s.envQuery,
    answer: (s) => s.envAnswer,
  },
  'env.update': {
    method: 'PATCH',
    path: '/v1/projects/{project}/env',
    summary: 'Set or remove variables for the next publish or restart',
    access: 'project',
    query: (s) => s.envQuery,
    body: (s) => s.envPatch,
    answer: (s) => s.envAnswer,
  },
  'env.import': {
    method: 'POST',
    path: '/v1/projects/{project}/env/import',
    summary: 'Set variables from a .env file',
    access: 'project',
    query: (s) => s.envQuery,
    repeatable: true,
    body: (s) => s.envImportBody,
    argument: 'dotenv',
    answer: (s) => s.envAnswer,
  },
} as const satisfies Operations;
