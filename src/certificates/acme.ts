import { X509Certificate } from 'node:crypto';
import acme from 'acme-client';
import type { Config } from '../config/config.js';
import type { Queries } from '../database/database.js';
import { settle } from '../database/meta.js';
import type { Keyring } from '../secrets/keyring.js';
import { type Order, offerChallenge } from './orders.js';

// The package's own retries sleep for as long as a rate limit lasts, and hide the cause of a network error.
acme.axios.interceptors.request.clear();
acme.axios.interceptors.response.clear();
acme.axios.defaults.timeout = 30_000;

/** Gets a certificate with a new key by HTTP-01, under the one ACME account that all processes share. */
export async function issue(deps: { database: Queries; keyring: Keyring; config: Config }, order: Order) {
  const { database, keyring, config } = deps;
  const newKey = async () => (await acme.crypto.createPrivateEcdsaKey()).toString();
  const client = new acme.Client({
    directoryUrl: config.acmeDirectory,
    accountKey: keyring.open(await settle(database, 'acme-account-key', keyring.seal(await newKey()))),
    backoffMin: 250,
    backoffMax: 3000,
    backoffAttempts: 40,
  });

  const key = await newKey();
  // No common name: it holds only 64 characters.
  const [, csr] = await acme.crypto.createCsr({ altNames: [order.host] }, key);
  const cert = await client.auto({
    csr,
    email: config.acmeEmail,
    termsOfServiceAgreed: true,
    challengePriority: ['http-01'],
    // The package's own check would make this server request an address that a customer chose.
    skipChallengeVerification: true,
    challengeCreateFn: (_authorization, { token }, answer) => offerChallenge(database, order, token, answer),
    challengeRemoveFn: async () => {},
  });
  const { validFrom, validTo } = new X509Certificate(cert);
  return { cert, key, startsAt: Date.parse(validFrom), expiresAt: Date.parse(validTo) };
}
