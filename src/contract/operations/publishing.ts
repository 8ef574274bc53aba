import type { Operations } from '../operation.js';

/** Inline files are held in memory. Archives and the manifest protocol are streamed, and may be far larger. */
export const INLINE_BODY_LIMIT = 32_000_000;

export const publishingOperations = {
  publish: {
    method: 'POST',
    path: '/v1/projects/{project}/publish',
    summary: 'Publish files, creating the project if it is new',
    access: 'project',
    claim: 'queues',
    body: (s) => s.publishBody,
    bodyLimit: INLINE_BODY_LIMIT,
  },
  plan: {
    method: 'POST',
    path: '/v1/projects/{project}/plan',
    summary: 'A dry run: the services and warnings that publishing these files would give',
    access: 'project',
    repeatable: true,
    body: (s) => s.planBody,
    bodyLimit: INLINE_BODY_LIMIT,
    answer: (s) => s.planAnswer,
  },
  preview: {
    method: 'POST',
    path: '/v1/projects/{project}/previews',
    summary: 'Publish files to a separate URL that expires',
    access: 'project',
    claim: 'queues',
    body: (s) => s.previewBody,
    bodyLimit: INLINE_BODY_LIMIT,
  },
  rollback: {
    method: 'POST',
    path: '/v1/projects/{project}/rollback',
    summary: "Restore a deployment's files and env, with no build",
    access: 'project',
    claim: 'queues',
    body: (s) => s.rollbackBody,
  },
  restart: {
    method: 'POST',
    path: '/v1/projects/{project}/restart',
    summary: 'Start the live services again, applying changed env',
    access: 'project',
    claim: 'waits',
    body: (s) => s.restartBody,
  },
  rename: {
    method: 'POST',
    path: '/v1/projects/{project}/rename',
    summary: 'Move the live app to another slug',
    access: 'project',
    claim: 'waits',
    body: (s) => s.renameBody,
  },
  unpublish: {
    method: 'POST',
    path: '/v1/projects/{project}/unpublish',
    summary: 'Take the app offline, keeping its slug, env, volume and history',
    access: 'project',
    claim: 'waits',
  },
  delete: {
    method: 'DELETE',
    path: '/v1/projects/{project}',
    summary: 'Delete the project and its previews',
    access: 'project',
    claim: 'waits',
    query: ({ z }) => z.object({ deleteVolume: z.stringbool().optional() }),
  },
} as const satisfies Operations;
