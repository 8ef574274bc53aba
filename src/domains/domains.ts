import type { Config } from '../config/config.js';
import type { Domain } from '../contract/domains.js';
import type { Database, Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { gatewaysFollowed } from '../identity/gateways-followed.js';
import { lockProject } from '../projects/rows.js';
import { markRouteChanged } from '../routing/changes.js';
import { domainName, refuseOwnDomain } from './names.js';
import { publishedProofs } from './proof.js';
import { readDomains } from './views.js';

interface Deps {
  database: Database;
  config: Config;
}

/** Adding a name twice keeps its proof. Whether another project has the name makes no difference here. */
export async function addDomain({ database, config }: Deps, project: ProjectRow, input: string): Promise<Domain> {
  const name = domainName(input);
  refuseOwnDomain(config, name);
  if (project.parent_id !== null) {
    throw new ShiponceError('invalid_domain', 'A preview cannot have a domain. Add it to the project itself.');
  }
  return database.transaction(async (tx) => {
    await lockProject(tx, project.id);
    const added = await tx.db
      .insertInto('domains')
      .values({ name, project_id: project.id, proof: newId('shiponce-'), created_at: tx.now })
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .executeTakeFirst();
    const domains = await readDomains(tx, config, project.id);
    if (added && domains.length > config.domainsPerProject) {
      throw new ShiponceError(
        'limit_reached',
        `A project can have ${config.domainsPerProject} domains. Remove one first.`,
      );
    }
    return pick(domains, name);
  });
}

/** Routes the domain to the project if DNS shows its proof. For a verified one, cuts a failed order's back-off short. */
export async function verifyDomain({ database, config }: Deps, project: ProjectRow, input: string): Promise<Domain> {
  const name = domainName(input);
  refuseOwnDomain(config, name);
  const read = async () => pick(await readDomains(database, config, project.id), name);
  const { verified, proof } = await read();
  if (!verified) {
    const proofs = await publishedProofs(name, config.dnsServers);
    if (!proofs.includes(proof.value)) {
      throw new ShiponceError(
        'domain_unproven',
        `DNS shows no TXT record at ${proof.name} with the value ${proof.value}. Add it, give it a few minutes to spread, and verify again.`,
      );
    }
    await database.transaction((tx) => award(tx, project.id, name, proofs));
    await gatewaysFollowed(database);
  }
  await hurryCertificate(database, config, name);
  return read();
}

/** A domain changes hands once DNS no longer shows the proof of the project that has it. */
async function award(tx: Queries, projectId: string, name: string, proofs: string[]): Promise<void> {
  // This locks the route clock, so that simultaneous verifications take turns.
  await markRouteChanged(tx, projectId);
  const holder = await tx.db
    .selectFrom('domains')
    .select(['project_id', 'proof'])
    .where('name', '=', name)
    .where('verified_at', 'is not', null)
    .executeTakeFirst();
  if (holder?.project_id === projectId) return;
  if (holder && proofs.includes(holder.proof)) {
    throw new ShiponceError(
      'domain_taken',
      `Another project has ${name}, and DNS still shows its proof. Delete the TXT record ${holder.proof} and verify again.`,
    );
  }
  const domain = tx.db.updateTable('domains').where('name', '=', name);
  if (holder) {
    await domain.set({ verified_at: null }).where('project_id', '=', holder.project_id).execute();
    await markRouteChanged(tx, holder.project_id);
  }
  await domain
    .set({ verified_at: tx.now })
    .where('project_id', '=', projectId)
    .returning('name')
    .executeTakeFirstOrThrow(() => noSuchDomain(name));
}

/** The shortest wait still applies, as the authority limits failed orders for each name. */
async function hurryCertificate({ db }: Queries, config: Config, host: string): Promise<void> {
  await db
    .updateTable('certificates')
    .set((eb) => ({ due_at: eb('failed_at', '+', Math.round(config.acmeRetrySeconds * 1000)).$notNull() }))
    .where('host', '=', host)
    .where('failed_at', 'is not', null)
    .where('order_id', 'is', null)
    .execute();
}

export async function removeDomain({ database }: Deps, project: ProjectRow, input: string): Promise<void> {
  const name = domainName(input);
  await database.transaction(async (tx) => {
    // First, to take its locks in the same order as a verification.
    await markRouteChanged(tx, project.id);
    await tx.db
      .deleteFrom('domains')
      .where('project_id', '=', project.id)
      .where('name', '=', name)
      .returning('name')
      .executeTakeFirstOrThrow(() => noSuchDomain(name));
  });
  await gatewaysFollowed(database);
}

function pick(domains: Domain[], name: string): Domain {
  const domain = domains.find((candidate) => candidate.name === name);
  if (!domain) throw noSuchDomain(name);
  return domain;
}

const noSuchDomain = (name: string) =>
  new ShiponceError('not_found', `This project has no domain ${name}. Add it first.`);
