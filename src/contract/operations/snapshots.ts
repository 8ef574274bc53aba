import type { Operations } from '../operation.js';

export const snapshotOperations = {
  'snapshots.list': {
    method: 'GET',
    path: '/v1/projects/{project}/snapshots',
    summary: "The snapshots of a project's files and database, and its use of the disk",
    access: 'project',
    query: (s) => s.snapshotQuery,
    answer: (s) => s.snapshotList,
  },
  'snapshots.take': {
    method: 'POST',
    path: '/v1/projects/{project}/snapshots',
    summary: 'Take a snapshot now',
    access: 'project',
    answer: (s) => s.snapshotAnswer,
    result: 'snapshot',
    status: 201,
    waitSeconds: 3600,
  },
  'snapshots.remove': {
    method: 'DELETE',
    path: '/v1/projects/{project}/snapshots/{id}',
    summary: 'Delete a snapshot',
    access: 'account',
  },
  restore: {
    method: 'POST',
    path: '/v1/projects/{project}/restore',
    summary: "Put a snapshot's data back, after taking one of the present",
    access: 'project',
    claim: 'waits',
    body: (s) => s.restoreBody,
  },
} as const satisfies Operations;
