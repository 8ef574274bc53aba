import type { Operations } from '../operation.js';

export const tokenOperations = {
  'tokens.create': {
    method: 'POST',
    path: '/v1/tokens',
    summary: 'Make a token',
    access: 'account',
    body: (s) => s.tokenBody,
    status: 201,
    answer: (s) => s.newTokenAnswer,
  },
  'tokens.list': {
    method: 'GET',
    path: '/v1/tokens',
    summary: 'List tokens, newest first',
    access: 'account',
    answer: (s) => s.tokenList,
    result: 'tokens',
  },
  'tokens.revoke': {
    method: 'DELETE',
    path: '/v1/tokens/{id}',
    summary: 'Revoke a token, and those that it made in its account',
    access: 'account',
    answer: (s) => s.revokedAnswer.optional(),
  },
  'tokens.rotate': {
    method: 'POST',
    path: '/v1/tokens/{id}/rotate',
    summary: 'Give a token a new secret, keeping those that it made',
    access: 'account',
    answer: (s) => s.newTokenAnswer,
  },
  'accounts.createToken': {
    method: 'POST',
    path: '/v1/accounts/{id}/tokens',
    summary: 'Make a token for an account',
    access: 'admin',
    body: (s) => s.tokenBody,
    status: 201,
    answer: (s) => s.newTokenAnswer,
  },
  'accounts.listTokens': {
    method: 'GET',
    path: '/v1/accounts/{id}/tokens',
    summary: "List an account's tokens",
    access: 'admin',
    answer: (s) => s.tokenList,
    result: 'tokens',
  },
} as const satisfies Operations;
