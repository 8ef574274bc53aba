import type { Operations } from '../operation.js';

/** These need an account's token: a project's may sit in a browser, and is for publishing. */
export const databaseOperations = {
  'database.get': {
    method: 'GET',
    path: '/v1/projects/{project}/database',
    summary: "The size and the tables of the project's database",
    access: 'account',
    answer: (s) => s.databaseView,
  },
  'database.rows': {
    method: 'GET',
    path: '/v1/projects/{project}/database/rows',
    summary: "A page of a table's rows",
    access: 'account',
    query: (s) => s.databaseRowsQuery,
    answer: (s) => s.databaseRows,
  },
  'database.query': {
    method: 'POST',
    path: '/v1/projects/{project}/database/query',
    summary: 'Run SQL as the app',
    access: 'account',
    body: (s) => s.queryBody,
    answer: (s) => s.queryAnswer,
    result: 'results',
    waitSeconds: 600,
  },
  'database.dump': {
    method: 'GET',
    path: '/v1/projects/{project}/database/dump',
    summary: 'The whole database as SQL',
    access: 'account',
    answer: 'text',
    waitSeconds: 600,
  },
  'database.upload': {
    method: 'POST',
    path: '/v1/projects/{project}/database/uploads',
    summary: 'Load a dump, sent as the body, beside the live database',
    access: 'account',
    body: 'bytes',
    answer: (s) => s.dumpUploadAnswer,
    waitSeconds: 3600,
  },
  'database.import': {
    method: 'POST',
    path: '/v1/projects/{project}/database/import',
    summary: 'Take a snapshot, and replace the database with an uploaded dump',
    access: 'account',
    claim: 'waits',
    body: (s) => s.importBody,
  },
} as const satisfies Operations;
