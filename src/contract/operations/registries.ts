import type { Operations } from '../operation.js';

export const registryOperations = {
  'registries.list': {
    method: 'GET',
    path: '/v1/registries',
    summary: "List the account's logins to image registries",
    access: 'account',
    answer: (s) => s.registryLoginList,
    result: 'logins',
  },
  'registries.login': {
    method: 'POST',
    path: '/v1/registries',
    summary: 'Save or replace the login with which images are pulled from a registry',
    access: 'account',
    repeatable: true,
    body: (s) => s.registryLoginBody,
    answer: (s) => s.registryLoginAnswer,
    result: 'login',
  },
  'registries.logout': {
    method: 'DELETE',
    path: '/v1/registries/{id}',
    summary: "Remove a registry's login; the id is its host",
    params: (s) => s.registryParams,
    access: 'account',
  },
} as const satisfies Operations;
