import type {
  Account,
  AccountBody,
  AccountPage,
  AccountPatch,
  NewToken,
  Token,
  TokenBody,
} from '../../contract/accounts.js';
import type { Domain } from '../../contract/domains.js';
import type { Webhook } from '../../contract/webhooks.js';
import type { Http } from './http.js';
import { projectPath, segment } from './paths.js';
import type { PageOptions } from './resources.js';

const accountPath = (id: string) => `/v1/accounts/${segment(id)}`;
const domainPath = (project: string, name: string) => `${projectPath(project)}/domains/${segment(name)}`;

export const accountRequests = (http: Http) => ({
  create: (json: AccountBody) => http.json<{ account: Account; token: string }>('POST', '/v1/accounts', { json }),
  list: ({ signal, ...query }: PageOptions = {}) => http.json<AccountPage>('GET', '/v1/accounts', { query, signal }),
  get: async (id: string) => (await http.json<{ account: Account }>('GET', accountPath(id))).account,
  update: async (id: string, json: AccountPatch) =>
    (await http.json<{ account: Account }>('PATCH', accountPath(id), { json })).account,
  listTokens: async (id: string) => (await http.json<{ tokens: Token[] }>('GET', `${accountPath(id)}/tokens`)).tokens,
  createToken: (id: string, json: TokenBody) => http.json<NewToken>('POST', `${accountPath(id)}/tokens`, { json }),
});

export const tokenRequests = (http: Http) => ({
  create: (json: TokenBody) => http.json<NewToken>('POST', '/v1/tokens', { json }),
  list: async () => (await http.json<{ tokens: Token[] }>('GET', '/v1/tokens')).tokens,
  revoke: (id: string) => http.json<void>('DELETE', `/v1/tokens/${segment(id)}`),
});

export const domainRequests = (http: Http) => ({
  list: async (project: string) =>
    (await http.json<{ domains: Domain[] }>('GET', `${projectPath(project)}/domains`)).domains,
  add: async (project: string, name: string) =>
    (await http.json<{ domain: Domain }>('POST', `${projectPath(project)}/domains`, { json: { name } })).domain,
  async verify(project: string, name: string) {
    const options = { json: {}, repeatable: true };
    return (await http.json<{ domain: Domain }>('POST', `${domainPath(project, name)}/verify`, options)).domain;
  },
  remove: (project: string, name: string) => http.json<void>('DELETE', domainPath(project, name)),
});

export const webhookRequests = (http: Http) => ({
  list: async () => (await http.json<{ webhooks: Webhook[] }>('GET', '/v1/webhooks')).webhooks,
  create: (json: { url: string; project?: string }) =>
    http.json<{ webhook: Webhook; secret: string }>('POST', '/v1/webhooks', { json }),
  remove: (id: string) => http.json<void>('DELETE', `/v1/webhooks/${segment(id)}`),
});
