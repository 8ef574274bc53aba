import type { Config } from '../config/config.js';
import { publicUrl } from '../config/public-url.js';
import type { Domain } from '../contract/domains.js';
import type { Queries } from '../database/database.js';
import { isoTime } from '../projects/deployment-views.js';
import { PROOF_PREFIX } from './names.js';

const NO_ACME = 'This server does not order certificates. Its operator can turn that on with SHIPONCE_ACME_EMAIL.';

/** A project's domains by name. An unverified one shows no certificate, which could only be another project's. */
export async function readDomains({ db }: Queries, config: Config, projectId: string): Promise<Domain[]> {
  const rows = await db
    .selectFrom('domains')
    .leftJoin('certificates', (join) => join.onRef('host', '=', 'name').on('verified_at', 'is not', null))
    .select(['name', 'proof', 'verified_at', 'expires_at', 'error'])
    .where('project_id', '=', projectId)
    .orderBy('name')
    .execute();
  const cannotOrder = config.httpsPort !== undefined && config.acmeEmail === undefined;
  return rows.map((row) => ({
    name: row.name,
    url: publicUrl(config, row.name),
    verified: row.verified_at !== null,
    proof: { type: 'TXT', name: PROOF_PREFIX + row.name, value: row.proof },
    certificate: {
      expiresAt: isoTime(row.expires_at),
      error: cannotOrder ? NO_ACME : row.error,
    },
  }));
}
