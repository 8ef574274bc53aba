const NOT_FOUND = '404 not_found';
const FORBIDDEN = '403 forbidden';
const NO_SOURCE = '404 source_not_found';
const NO_UPGRADE = '400 invalid_request';
const P = '/v1/projects/:project';

const open = { public: true };
const hidden = { stranger: NOT_FOUND, outOfScope: NOT_FOUND };
/** Names are the account's own, so a stranger gets a project of their own by that name. */
const strangersOwn = (stranger) => ({ stranger, outOfScope: NOT_FOUND });
const anyToken = (answer) => ({ stranger: answer, outOfScope: answer });
const wholeAccount = (stranger) => ({ stranger, outOfScope: FORBIDDEN });
const noDatabase = { ...hidden, owner: '404 no_database' };
const adminOnly = { ...anyToken(FORBIDDEN), admin: true };

/**
 * Every route, with what another account's token and a token for another project get when they aim it at the owner's
 * things. The owner then makes each request in this order, and succeeds unless `owner` says otherwise.
 */
export const accessTable = ({ deployment, archive, blob, receiver }) => ({
  'GET /': open,
  'GET /assets/:file': open,
  'GET /healthz': open,
  'GET /v1/openapi.json': open,

  'GET /metrics': adminOnly,
  'POST /v1/accounts': { ...adminOnly, body: { name: 'new' } },
  'GET /v1/accounts': adminOnly,
  'GET /v1/accounts/:id': adminOnly,
  'PATCH /v1/accounts/:id': { ...adminOnly, body: { name: 'renamed' } },
  'GET /v1/accounts/:id/tokens': adminOnly,
  'POST /v1/accounts/:id/tokens': { ...adminOnly, body: { name: 'new' } },

  'GET /v1/whoami': anyToken('200'),
  'GET /v1/tokens': wholeAccount('200'),
  'POST /v1/tokens': { ...wholeAccount('201'), body: { name: 'new' } },
  'POST /v1/tokens/:id/rotate': wholeAccount(NOT_FOUND),
  'DELETE /v1/tokens/:id': wholeAccount(NOT_FOUND),
  'GET /v1/webhooks': wholeAccount('200'),
  'POST /v1/webhooks': { ...wholeAccount('201'), body: { url: receiver } },
  'DELETE /v1/webhooks/:id': wholeAccount(NOT_FOUND),
  'GET /v1/registries': wholeAccount('200'),
  'POST /v1/registries': { ...wholeAccount('200'), body: { registry: 'other.example', username: 'u', password: 'p' } },
  'DELETE /v1/registries/:id': wholeAccount(NOT_FOUND),

  'POST /v1/sources': { ...anyToken('200'), body: archive },
  'POST /v1/sources/blobs': { ...anyToken('204'), body: blob },
  'POST /v1/sources/manifests': {
    stranger: NO_SOURCE,
    outOfScope: NO_SOURCE,
    body: { files: [], base: { digest: deployment.source, removed: [], count: 1 } },
  },

  'POST /mcp': {
    ...anyToken('200'),
    body: {
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'wait_for_deployment', arguments: { deploymentId: deployment.id } },
    },
    ownerSees: deployment.url,
  },
  'GET /mcp': { ...anyToken('405'), owner: '405' },
  'DELETE /mcp': { ...anyToken('405'), owner: '405' },

  'GET /v1/deployments/:id': hidden,
  'GET /v1/deployments/:id/events': hidden,
  'GET /v1/deployments/:id/logs': hidden,
  'POST /v1/deployments/:id/cancel': hidden,

  'GET /v1/slugs/:slug': anyToken('200'),
  'GET /v1/projects': { ...anyToken('200'), ownerSees: deployment.url },
  [`GET ${P}`]: hidden,
  [`PATCH ${P}`]: { ...hidden, body: { sleepAfterSeconds: 600 } },
  [`GET ${P}/deployments`]: hidden,
  [`GET ${P}/logs`]: hidden,
  [`GET ${P}/errors`]: hidden,
  [`GET ${P}/previews`]: strangersOwn('200'),
  // The owner's site has no runs. test/runs/commands.test.ts tries these routes on real ones.
  [`GET ${P}/runs`]: hidden,
  [`POST ${P}/runs`]: { ...hidden, owner: '422 service_needed', body: { command: ['true'] } },
  [`GET ${P}/runs/attach`]: { stranger: NO_UPGRADE, outOfScope: NOT_FOUND, owner: NO_UPGRADE },
  [`GET ${P}/schedules`]: hidden,
  [`POST ${P}/schedules/:service/run`]: { ...hidden, owner: NOT_FOUND },
  'GET /v1/runs/:id': { ...hidden, owner: NOT_FOUND },
  'GET /v1/runs/:id/output': { ...hidden, owner: NOT_FOUND },
  'POST /v1/runs/:id/cancel': { ...hidden, owner: NOT_FOUND },
  // The owner's site has no data. test/snapshots/api.test.ts tries these routes on real snapshots.
  [`GET ${P}/snapshots`]: hidden,
  [`POST ${P}/snapshots`]: { ...hidden, owner: '409 no_data' },
  [`DELETE ${P}/snapshots/:id`]: { ...hidden, owner: NOT_FOUND },
  [`POST ${P}/restore`]: { ...hidden, owner: NOT_FOUND, body: { snapshotId: 's0' } },
  // The owner's site has no database. test/postgres/published.test.ts tries these routes on a real one.
  [`GET ${P}/database`]: noDatabase,
  [`GET ${P}/database/rows`]: { ...noDatabase, query: '?table=notes' },
  [`GET ${P}/database/dump`]: noDatabase,
  [`POST ${P}/database/query`]: { ...noDatabase, body: { sql: 'select 1' } },
  [`POST ${P}/database/uploads`]: { ...noDatabase, body: blob },
  [`POST ${P}/database/import`]: { ...noDatabase, body: { uploadId: '0_f000000000000' } },
  [`GET ${P}/env`]: hidden,
  [`PATCH ${P}/env`]: { ...strangersOwn('200'), body: { ADDED: '1' } },
  [`POST ${P}/env/import`]: { ...strangersOwn('200'), body: { dotenv: 'IMPORTED=1' } },
  [`GET ${P}/domains`]: hidden,
  [`POST ${P}/domains`]: { ...hidden, body: { name: 'added.example' } },
  [`POST ${P}/domains/:name/verify`]: hidden,
  [`DELETE ${P}/domains/:name`]: hidden,
  [`POST ${P}/previews`]: { ...strangersOwn(NO_SOURCE), body: { source: { digest: deployment.source } } },
  [`POST ${P}/publish`]: { ...strangersOwn(NO_SOURCE), body: { source: { digest: deployment.source } } },
  [`POST ${P}/plan`]: { ...strangersOwn(NO_SOURCE), body: { source: { digest: deployment.source } } },
  [`POST ${P}/rollback`]: { ...hidden, body: { deploymentId: deployment.id } },
  [`POST ${P}/restart`]: { ...hidden, body: {} },
  [`POST ${P}/rename`]: { ...hidden, body: { slug: 'renamed' } },
  [`POST ${P}/unpublish`]: hidden,
  [`DELETE ${P}`]: hidden,
});
