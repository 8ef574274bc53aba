import { NODATA, NOTFOUND, Resolver } from 'node:dns/promises';
import type { Config } from '../../config/config.js';
import { appHost } from '../../config/public-url.js';
import { newId } from '../../database/ids.js';
import { openSmtp } from '../../notifications/mailer.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';

export const isLocalName = (host: string) => /(^|\.)localhost$/.test(host);

/** A slug that nobody has used resolves only through a wildcard record. */
export async function checkDns(config: Config): Promise<Finding> {
  const hosts = [
    { record: `*.${config.domain}`, host: appHost(config, newId('doctor-')) },
    ...(config.apiDomain ? [{ record: config.apiDomain, host: config.apiDomain }] : []),
  ].filter(({ host }) => !isLocalName(host));
  if (hosts.length === 0) return skip('Names under localhost need no records.');

  const resolver = new Resolver({ timeout: 3000, tries: 2 });
  if (config.dnsServers.length > 0) resolver.setServers(config.dnsServers);
  const found: string[] = [];
  for (const { record, host } of hosts) {
    const answers = await Promise.all([resolver.resolve4(host).catch(ifNone), resolver.resolve6(host).catch(ifNone)]);
    if (answers.flat().length === 0)
      return fail(`${record} has no address. Add an A record for it with this server's address.`);
    found.push(`${record} is at ${answers.flat().join(', ')}.`);
  }
  return ok(found.join(' '));
}

function ifNone(error: NodeJS.ErrnoException): string[] {
  if (error.code === NODATA || error.code === NOTFOUND) return [];
  throw error;
}

export async function checkEmail(config: Config): Promise<Finding> {
  if (!config.smtpUrl) {
    return config.adminEmail
      ? warn('SHIPONCE_ADMIN_EMAIL gets no emails until SHIPONCE_SMTP_URL is set.')
      : skip('No failure emails are sent. SHIPONCE_SMTP_URL turns them on.');
  }
  await (await openSmtp(config)).verify();
  const { host, username } = new URL(config.smtpUrl);
  const works = `${host} ${username ? 'takes the login' : 'answers'}.`;
  return config.adminEmail
    ? ok(works)
    : warn(`${works} Set SHIPONCE_ADMIN_EMAIL to hear of your own projects' failures.`);
}
