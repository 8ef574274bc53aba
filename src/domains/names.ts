import { domainToASCII } from 'node:url';
import type { Config } from '../config/config.js';
import { slugSchema } from '../contract/names.js';
import { ShiponceError } from '../errors/error.js';

/** The TXT record that proves ownership of a name is at this prefix and the name. */
export const PROOF_PREFIX = '_shiponce.';
const MAX_LENGTH = 253 - PROOF_PREFIX.length;

/** The one spelling that browsers send: lowercase, Punycode, no final dot. */
export function domainName(input: string): string {
  const text = input.trim();
  // domainToASCII parses as a URL does: it would cut off a path, and decode % escapes, rather than refuse them.
  const name = /^[-.a-zA-Z0-9\P{ASCII}]+$/u.test(text) ? domainToASCII(text).replace(/\.$/, '') : '';
  const labels = name.split('.');
  if (labels.length < 2 || !labels.every((label) => slugSchema.safeParse(label).success) || /\.\d+$/.test(name)) {
    throw new ShiponceError(
      'invalid_domain',
      `${JSON.stringify(input)} is not a domain name. Give one such as www.example.com, with no scheme, port, path or wildcard.`,
    );
  }
  if (name.length > MAX_LENGTH) {
    throw new ShiponceError('invalid_domain', `A domain can have ${MAX_LENGTH} characters. Use a shorter one.`);
  }
  return name;
}

export function refuseOwnDomain({ domain, apiDomain }: Config, name: string): void {
  if ([domain, apiDomain, 'localhost'].some((own) => own && `.${name}`.endsWith(`.${own}`))) {
    throw new ShiponceError(
      'invalid_domain',
      `${name} belongs to this server. Add a domain of your own, or rename the project to change its slug.`,
    );
  }
}
