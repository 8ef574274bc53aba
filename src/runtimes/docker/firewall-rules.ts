/** Rules for chains of Shiponce's own, which Docker's hooks jump to. */
export interface RuleSet {
  /** Names the chains, so that applying a set again replaces it. */
  name: string;
  input: string[];
  forward: string[];
  output: string[];
  /** Bridges from which the host takes no IPv6. */
  noIpv6: string[];
}

/** Azure's platform address is public in form only. */
const LINK_LOCAL = ['169.254.0.0/16', '168.63.129.16/32'];

const NOT_PUBLIC = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  ...LINK_LOCAL,
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
];

const OPENINGS = 'SHIPONCE-OPEN';
const KEEP_ESTABLISHED = '-m conntrack --ctstate ESTABLISHED,RELATED -j RETURN';
export const REFUSE = '-j REJECT --reject-with icmp-port-unreachable';

const nameServers = (bridge: string) =>
  ['udp', 'tcp'].map((protocol) => `-i ${bridge} -d $resolvers -p ${protocol} --dport 53 -j RETURN`);

/** Forwarding rules that keep code behind `bridge` from a cloud's metadata service, and so from the machine's credentials. */
export const linkLocalRules = (bridge: string) => [
  ...nameServers(bridge),
  ...LINK_LOCAL.map((range) => `-i ${bridge} -d ${range} ${REFUSE}`),
];

/** Code behind `bridge` reaches the public internet, name servers and `allowed`, and nothing else. */
export function tenantRules(bridge: string, allowed: string[], alsoRefused: string[] = []) {
  const from = `-i ${bridge}`;
  const exceptions = [...nameServers(bridge), ...allowed.map((range) => `${from} -d ${range} -j RETURN`)];
  return {
    input: [...exceptions, `${from} ${REFUSE}`],
    forward: [
      `${from} -o ${bridge} ${REFUSE}`,
      ...exceptions,
      // A port that another container publishes on the host.
      `${from} -m conntrack --ctstate DNAT ${REFUSE}`,
      ...[...NOT_PUBLIC, ...alsoRefused].map((range) => `${from} -d ${range} ${REFUSE}`),
    ],
    noIpv6: [bridge],
  };
}

/**
 * The command that applies a rule set in one step with the host's own iptables. It runs in a container on the host's
 * network, with the host's files at /host. Rules may use `$resolvers` and `$dynamic_ports`.
 */
export function applyCommand({ name, input, forward, output, noIpv6 }: RuleSet): string[] {
  const chains = [
    { hook: 'INPUT', chain: `${name}-IN`, rules: input },
    { hook: 'DOCKER-USER', chain: `${name}-FWD`, rules: forward },
    { hook: 'OUTPUT', chain: `${name}-OUT`, rules: output },
  ].filter(({ rules }) => rules.length > 0);
  return onHost([
    `iptables -w -C FORWARD -j DOCKER-USER 2>/dev/null || { echo "Docker does not manage this host's firewall with iptables."; exit 1; }`,
    'grep -qs 1 /proc/sys/net/bridge/bridge-nf-call-iptables || { echo "The br_netfilter module is off."; exit 1; }',
    `resolvers=$(cat /etc/resolv.conf /run/systemd/resolve/resolv.conf 2>/dev/null | sed -n 's/^nameserver[[:space:]]*\\([0-9.]*\\)[[:space:]]*$/\\1,/p' | sort -u | tr -d '\\n')127.0.0.11`,
    "dynamic_ports=$(cat /proc/sys/net/ipv4/ip_local_port_range | tr '\\t' :)",
    'echo "*filter',
    ...chains.map(({ chain }) => `:${chain} - [0:0]`),
    ...chains.flatMap(({ chain, rules }) =>
      [KEEP_ESTABLISHED, `-j ${OPENINGS}`, ...rules].map((rule) => `-A ${chain} ${rule}`),
    ),
    'COMMIT" | iptables-restore -w --noflush',
    ...chains.map(({ hook, chain }) => jump('iptables', hook, `-j ${chain}`)),
    ...noIpv6.map((bridge) => `[ ! -d /proc/sys/net/ipv6 ] || ${jump('ip6tables', 'INPUT', `-i ${bridge} -j DROP`)}`),
  ]);
}

/**
 * The command that replaces one chain of exceptions. Every rule set looks at these first, whichever was applied last,
 * and so does the host's own firewall.
 */
export function openingCommand(chain: string, rules: string[]): string[] {
  return onHost([
    'echo "*filter',
    `:${chain} - [0:0]`,
    ...rules.map((rule) => `-A ${chain} ${rule}`),
    'COMMIT" | iptables-restore -w --noflush',
    jump('iptables', OPENINGS, `-j ${chain}`),
    ...['INPUT', 'DOCKER-USER'].map((hook) => jump('iptables', hook, `-j ${OPENINGS}`)),
  ]);
}

const jump = (program: string, hook: string, rule: string) =>
  `${program} -w -C ${hook} ${rule} 2>/dev/null || ${program} -w -I ${hook} ${rule}`;

function onHost(lines: string[]): string[] {
  const script = [
    'set -e',
    'PATH=/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin',
    `iptables -w -N ${OPENINGS} 2>/dev/null || true`,
    ...lines,
  ];
  // iptables can fail while the engine changes its own rules, so only a second failure counts.
  const twice = '/bin/sh -c "$0" >/dev/null 2>&1 || /bin/sh -c "$0" || exit 1';
  return ['chroot', '/host', '/bin/sh', '-c', twice, script.join('\n')];
}

export const FIREWALL_CAPABILITIES = ['NET_ADMIN', 'NET_RAW', 'SYS_CHROOT'];
export const HOST_FILES = { Type: 'bind', Source: '/', Target: '/host', ReadOnly: true } as const;
