import type { Operations } from '../operation.js';

export const accountOperations = {
  whoami: {
    method: 'GET',
    path: '/v1/whoami',
    summary: "The caller's account, token and usage",
    access: 'project',
    answer: (s) => s.whoamiSchema,
  },
  'accounts.create': {
    method: 'POST',
    path: '/v1/accounts',
    summary: 'Create an account and its first token',
    access: 'admin',
    body: (s) => s.accountBody,
    status: 201,
    answer: (s) => s.newAccountAnswer,
  },
  'accounts.list': {
    method: 'GET',
    path: '/v1/accounts',
    summary: 'List accounts, oldest first',
    access: 'admin',
    query: (s) => s.pageQuery,
    answer: (s) => s.accountPage,
  },
  'accounts.get': {
    method: 'GET',
    path: '/v1/accounts/{id}',
    summary: 'Read an account',
    access: 'admin',
    answer: (s) => s.accountAnswer,
    result: 'account',
  },
  'accounts.update': {
    method: 'PATCH',
    path: '/v1/accounts/{id}',
    summary: 'Change, suspend or reinstate an account',
    access: 'admin',
    body: (s) => s.accountPatch,
    answer: (s) => s.accountAnswer,
    result: 'account',
  },
} as const satisfies Operations;
