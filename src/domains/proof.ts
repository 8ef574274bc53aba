import { ShiponceError } from '../errors/error.js';
import { ifNoRecords, openResolver } from './dns.js';
import { PROOF_PREFIX } from './names.js';

/** The values of the name's proof records, as DNS gives them now. */
export async function publishedProofs(name: string, dnsServers: string[]): Promise<string[]> {
  try {
    const records = await openResolver(dnsServers)
      .resolveTxt(PROOF_PREFIX + name)
      .catch(ifNoRecords);
    return records.map((chunks) => chunks.join('').trim());
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ShiponceError(
      'domain_unproven',
      `DNS gave no answer for ${PROOF_PREFIX}${name} (${code}). Check the domain's name servers and verify again.`,
    );
  }
}
