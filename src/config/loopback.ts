import { isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';

/** Whether a host name or address, perhaps in brackets, means this machine alone. */
export function isLoopback(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');
}

/** The `host:port` at which this machine reaches one of its own listeners. */
export function ownAddress(bound: string, port: number): string {
  const host = ['0.0.0.0', '::'].includes(bound) ? '127.0.0.1' : bound;
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
