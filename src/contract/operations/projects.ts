import type { Operations } from '../operation.js';

export const projectOperations = {
  'projects.list': {
    method: 'GET',
    path: '/v1/projects',
    summary: 'Projects, by name',
    access: 'project',
    query: ({ pageQuery }) => pageQuery.extend({ search: pageQuery.shape.cursor.describe('Part of a name or slug.') }),
    answer: (s) => s.projectPage,
  },
  'projects.get': {
    method: 'GET',
    path: '/v1/projects/{project}',
    summary: 'A project',
    access: 'project',
    answer: (s) => s.projectAnswer,
    result: 'project',
  },
  'projects.update': {
    method: 'PATCH',
    path: '/v1/projects/{project}',
    summary: "Change a project's settings",
    access: 'project',
    body: (s) => s.projectPatch,
    answer: (s) => s.projectAnswer,
    result: 'project',
  },
  'projects.previews': {
    method: 'GET',
    path: '/v1/projects/{project}/previews',
    summary: "A project's previews",
    access: 'project',
    query: (s) => s.pageQuery,
    answer: (s) => s.projectPage,
  },
  'projects.logs': {
    method: 'GET',
    path: '/v1/projects/{project}/logs',
    summary: 'The output of the live services, or of one, as text',
    access: 'project',
    query: ({ z, serviceNameSchema }) =>
      z.object({
        service: serviceNameSchema.optional(),
        lines: z.coerce.number<number>().int().min(1).max(10_000).default(200),
        follow: z.stringbool().optional(),
      }),
    answer: 'text',
  },
  'projects.errors': {
    method: 'GET',
    path: '/v1/projects/{project}/errors',
    summary: "Recent crashes and failed requests, with the app's output",
    access: 'project',
    answer: (s) => s.errorsAnswer,
  },
  'projects.checkSlug': {
    method: 'GET',
    path: '/v1/slugs/{slug}',
    summary: 'Whether a slug is free for a project',
    access: 'project',
    params: (s) => s.z.object({ slug: s.slugSchema }),
    query: (s) => s.z.object({ project: s.projectNameSchema.optional() }),
    answer: (s) => s.slugAnswer,
  },
} as const satisfies Operations;
