import { X509Certificate } from 'node:crypto';
import { pino } from 'pino';
import { usesAcme } from '../certificates/orders.js';
import { followSupplied } from '../certificates/supplied.js';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { messageOf } from '../errors/error.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';
import { isLocalName } from './network.js';

const DAY_MS = 86_400_000;
const SOON_DAYS = 14;

export async function checkCertificates(config: Config, database: Database | undefined): Promise<Finding> {
  if (config.httpsPort === undefined) {
    if (config.publicScheme === 'https') return skip('The proxy in front holds them.');
    if (isLocalName(config.domain)) return skip('HTTPS is off.');
    return warn('Apps are served without HTTPS. Set SHIPONCE_HTTPS_PORT and SHIPONCE_ACME_EMAIL.');
  }
  const findings: Finding[] = [];
  if (config.tlsCert || config.tlsKey) findings.push(await checkSupplied(config));
  if (usesAcme(config)) findings.push(await checkAuthority(config));
  if (usesAcme(config) && database) findings.push(await checkOrders(database));
  if (findings.length === 0)
    return fail('HTTPS has none. Set SHIPONCE_ACME_EMAIL, or SHIPONCE_TLS_CERT and SHIPONCE_TLS_KEY.');
  const worst = (['fail', 'warn'] as const).find((level) => findings.some(({ status }) => status === level));
  return { status: worst ?? 'ok', detail: findings.map(({ detail }) => detail).join(' ') };
}

async function checkSupplied(config: Config): Promise<Finding> {
  const supplied = await followSupplied({ config, logger: pino({ level: 'silent' }), onChange() {} });
  supplied.stop();
  const { validTo } = new X509Certificate(supplied.find(`*.${config.domain}`)?.cert ?? '');
  const days = (Date.parse(validTo) - Date.now()) / DAY_MS;
  if (days <= 0) return fail(`${config.tlsCert} expired on ${validTo}. Replace it.`);
  if (days < SOON_DAYS) return warn(`${config.tlsCert} expires on ${validTo}. Replace it soon.`);
  return ok(`${config.tlsCert} covers *.${config.domain} until ${validTo}.`);
}

async function checkAuthority({ acmeDirectory }: Config): Promise<Finding> {
  try {
    const directory = (await (await fetch(acmeDirectory)).json()) as { newOrder?: string };
    if (!directory.newOrder) throw new Error('it is not an ACME directory');
    return ok(`${new URL(acmeDirectory).host} answers.`);
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    return fail(
      `${acmeDirectory} cannot be used (${cause}). Check SHIPONCE_ACME_DIRECTORY, and the way out of this network.`,
    );
  }
}

/** Only a warning, since one customer's domain may be wrong on a sound server. */
async function checkOrders({ db, fromNow }: Database): Promise<Finding> {
  const failed = await db
    .selectFrom('certificates')
    .select(['host', 'error'])
    .where('error', 'is not', null)
    .where('failed_at', '>', fromNow(-2 * DAY_MS))
    .orderBy('failed_at', 'desc')
    .execute();
  if (!failed[0]) return ok('No order is failing.');
  const { host, error } = failed[0];
  return warn(`Failing orders: ${failed.length}. Check that port 80 of ${host} leads here; its order ended: ${error}`);
}
