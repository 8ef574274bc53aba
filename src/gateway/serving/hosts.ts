import { isIPv4 } from 'node:net';

const AUTHORITY = /^([a-z0-9_.-]{1,254}|\[[0-9a-f:.]{2,45}\])(?::\d{0,5})?$/i;

/** The name in a `Host` header, in lowercase and without its port or final dot. Undefined if it is malformed. */
export function hostNameOf(authority: string): string | undefined {
  const name = AUTHORITY.exec(authority)?.[1]?.toLowerCase();
  return name?.endsWith('.') ? name.slice(0, -1) || undefined : name;
}

/** Whether no project can have this host: it is missing, an address, or a name without a dot. */
export const namesNoApp = (host: string) => !host.includes('.') || host.startsWith('[') || isIPv4(host);
