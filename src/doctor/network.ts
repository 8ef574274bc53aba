import type { Config } from '../config/config.js';
import { appHost } from '../config/public-url.js';
import { newId } from '../database/ids.js';
import { ifNoRecords, openResolver } from '../domains/dns.js';
import { openSmtp } from '../notifications/mailer.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';

export const isLocalName = (host: string) => /(^|\.)localhost$/.test(host);

/** A slug that nobody has used resolves only through a wildcard record. */
export async function checkDns(config: Config): Promise<Finding> {
  const hosts = [
    { record: `*.${config.domain}`, host: appHost(config, newId('doctor-')) },
    ...(config.apiDomain ? [{ record: config.apiDomain, host: config.apiDomain }] : []),
  ].filter(({ host }) => !isLocalName(host));
  if (hosts.length === 0) return skip('Names under localhost need no records.');

  const resolver = openResolver(config.dnsServers);
  const found: string[] = [];
  for (const { record, host } of hosts) {
    const answers = await Promise.all([
      resolver.resolve4(host).catch(ifNoRecords),
      resolver.resolve6(host).catch(ifNoRecords),
    ]);
    if (answers.flat().length === 0)
      return fail(`${record} has no address. Add an A record for it with this server's address.`);
    found.push(`${record} is at ${answers.flat().join(', ')}.`);
  }
  return ok(found.join(' '));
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
