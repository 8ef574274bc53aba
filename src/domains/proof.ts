import { NODATA, NOTFOUND, Resolver } from 'node:dns/promises';
import { ShiponceError } from '../errors/error.js';
import { PROOF_PREFIX } from './names.js';

/** The values of the name's proof records, as DNS gives them now. */
export async function publishedProofs(name: string, dnsServers: string[]): Promise<string[]> {
  const resolver = new Resolver({ timeout: 3000, tries: 2 });
  if (dnsServers.length > 0) resolver.setServers(dnsServers);
  try {
    const records = await resolver.resolveTxt(PROOF_PREFIX + name);
    return records.map((chunks) => chunks.join('').trim());
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === NODATA || code === NOTFOUND) return [];
    throw new ShiponceError(
      'domain_unproven',
      `DNS gave no answer for ${PROOF_PREFIX}${name} (${code}). Check the domain's name servers and verify again.`,
    );
  }
}
