import ipaddr from 'ipaddr.js';

/** The listening sockets in the text of Linux's /proc/net/tcp and tcp6. An IPv6 host comes in brackets. */
export function listeningSockets(table: string): { host: string; port: number; inode: string }[] {
  const rows = table.matchAll(/^ *\d+: ([\dA-F]{8}|[\dA-F]{32}):([\dA-F]{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm);
  return [...rows].map(([, hex = '', port = '', inode = '']) => {
    const address = ipaddr.fromByteArray([...Buffer.from(hex, 'hex').swap32()]);
    return { host: address.kind() === 'ipv6' ? `[${address}]` : `${address}`, port: Number.parseInt(port, 16), inode };
  });
}
