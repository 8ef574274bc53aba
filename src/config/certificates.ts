import { Resolver } from 'node:dns';
import { z } from 'zod';
import { count, list, seconds } from './values.js';

function areDnsServers(servers: string[]): boolean {
  try {
    new Resolver().setServers(servers);
    return true;
  } catch {
    return false;
  }
}

export const certificateSettings = {
  tlsCert: z.string().optional().describe('A PEM file with a certificate for `*.<domain>` and its chain.'),
  tlsKey: z.string().optional().describe('A PEM file with its key. Both files are read again when they change.'),
  acmeEmail: z
    .email()
    .optional()
    .describe("Turns automatic certificates on, and accepts the certificate authority's terms with this contact."),
  acmeDirectory: z
    .url({ protocol: /^https?$/ })
    .default('https://acme-v02.api.letsencrypt.org/directory')
    .describe('The certificate authority.'),
  acmeRetrySeconds: seconds().default(120).describe('The wait after a failed order. It doubles, up to a day.'),
  acmeAccountSlugs: count()
    .default(10)
    .describe("New slugs that get a certificate in a week, for each account but the admin's."),
  acmeAccountOrders: count()
    .default(60)
    .describe("Orders for new custom domains in three hours, for each account but the admin's."),
  dnsServers: list()
    .refine(areDnsServers, 'must list IP addresses, each with an optional :port')
    .prefault('')
    .describe("DNS servers that are asked for a domain's proof. Without it, the system's."),
  domainsPerProject: count().default(50).describe('Custom domains that one project may have.'),
};
