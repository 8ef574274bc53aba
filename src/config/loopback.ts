import ipaddr from 'ipaddr.js';

/** Whether a host name or address, perhaps in brackets, means this machine alone. */
export function isLoopback(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');
}
