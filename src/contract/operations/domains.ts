import type { Operations } from '../operation.js';

export const domainOperations = {
  'domains.list': {
    method: 'GET',
    path: '/v1/projects/{project}/domains',
    summary: 'List custom domains',
    access: 'project',
    answer: (s) => s.domainList,
    result: 'domains',
  },
  'domains.add': {
    method: 'POST',
    path: '/v1/projects/{project}/domains',
    summary: 'Add a custom domain, and learn the DNS record that proves it is yours',
    access: 'project',
    body: (s) => s.domainBody,
    argument: 'name',
    status: 201,
    answer: (s) => s.domainAnswer,
    result: 'domain',
  },
  'domains.verify': {
    method: 'POST',
    path: '/v1/projects/{project}/domains/{name}/verify',
    summary: 'Check the proof, and start serving the domain',
    access: 'project',
    repeatable: true,
    params: (s) => s.domainBody,
    answer: (s) => s.domainAnswer,
    result: 'domain',
  },
  'domains.remove': {
    method: 'DELETE',
    path: '/v1/projects/{project}/domains/{name}',
    summary: 'Remove a custom domain',
    access: 'project',
    params: (s) => s.domainBody,
  },
} as const satisfies Operations;
