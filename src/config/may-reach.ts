import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Whether an IP address is public, or in one of the private ranges that the operator lists. */
export function mayReach(address: string, privateRanges: string[]): boolean {
  const ip = ipaddr.process(address);
  // Outside 2000::/3 lie further spellings of IPv4 addresses, such as ::10.0.0.1.
  const isPublic = ip.range() === 'unicast' && (ip.kind() === 'ipv4' || ip.match(GLOBAL_IPV6));
  return isPublic || isInRanges(address, privateRanges);
}

/** Each range is an address, or a CIDR block. */
export function isInRanges(address: string, ranges: string[]): boolean {
  const ip = ipaddr.process(address);
  return ranges.some((range) => {
    const [base, bits] = range.includes('/') ? ipaddr.parseCIDR(range) : [ipaddr.process(range)];
    return base.kind() === ip.kind() && ip.match(base, bits ?? base.toByteArray().length * 8);
  });
}
