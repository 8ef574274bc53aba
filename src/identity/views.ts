import type { Config } from '../config/config.js';
import type { Account, Limits, Token } from '../contract/accounts.js';
import { type AccountRow, ADMIN_ACCOUNT, type TokenRow } from '../database/tables/accounts.js';
import { isoTime } from '../projects/deployment-views.js';

const NO_LIMITS: Limits = {
  projects: null,
  storageBytes: null,
  appDiskBytes: null,
  requestsPerMinute: null,
  buildSeconds: null,
  parallelBuilds: null,
  parallelRuns: null,
};

/** The limits in force: the account's own, over the server's defaults. */
export function limitsIn(config: Config, row: Pick<AccountRow, 'id' | 'limits'>): Limits {
  if (row.id === ADMIN_ACCOUNT) return { ...NO_LIMITS, appDiskBytes: config.adminAppDiskBytes ?? null };
  return {
    projects: config.accountProjects,
    storageBytes: config.accountStorageBytes,
    appDiskBytes: config.accountAppDiskBytes,
    requestsPerMinute: config.accountRequestsPerMinute,
    buildSeconds: config.accountBuildSeconds,
    parallelBuilds: config.accountParallelBuilds,
    parallelRuns: config.accountParallelRuns,
    ...(JSON.parse(row.limits) as Partial<Limits>),
  };
}

export function accountView(config: Config, row: AccountRow): Account {
  const admin = row.id === ADMIN_ACCOUNT;
  return {
    id: row.id,
    name: row.name,
    email: admin ? (config.adminEmail ?? null) : row.email,
    admin,
    suspended: row.suspended_at !== null,
    limits: limitsIn(config, row),
    createdAt: new Date(row.created_at).toISOString(),
  };
}

export function tokenView(row: Omit<TokenRow, 'account_id' | 'hash' | 'admin_line'>): Token {
  return {
    id: row.id,
    name: row.name,
    project: row.project,
    expiresAt: isoTime(row.expires_at),
    madeBy: row.made_by,
    createdAt: new Date(row.created_at).toISOString(),
  };
}
