import type { Config } from '../../config/config.js';
import type { Trust } from '../../contract/release.js';
import { ANY_BRIDGE, BRIDGES } from '../docker/bridges.js';
import { linkLocalRules, REFUSE, type RuleSet, tenantRules } from '../docker/firewall-rules.js';

/**
 * Every node's rules. An app's port is published on all of its node's interfaces, so these let only nodes and listed
 * gateways through to it, and keep containers, which leave with their node's address, off those ports.
 */
export function nodeRules(
  config: Config,
  bridges: Record<Trust, string>,
  nodes: string[],
  overlayPort: number,
): RuleSet {
  const apps = Object.values(bridges);
  const own = [...apps, ANY_BRIDGE];
  const tenant = tenantRules(bridges.tenant, config.tenantAllow, nodes);
  // A packet sent to this port would be delivered inside whichever project's network it names.
  const offOverlays = (bridge: string, to = '') => `-i ${bridge} ${to} -p udp --dport ${overlayPort} ${REFUSE}`;
  const offNodes = (bridge: string) =>
    nodes.flatMap((node) => [
      `-i ${bridge} -d ${node} -p tcp -m multiport --dports ${config.apiPort},$dynamic_ports ${REFUSE}`,
      offOverlays(bridge, `-d ${node}`),
    ]);
  const toApps = (bridge: string) => [
    ...own.map((from) => `-i ${from} -o ${bridge} ${REFUSE}`),
    ...[...nodes, ...config.swarmGateways].map((source) => `-o ${bridge} -s ${source} -j RETURN`),
    `-o ${bridge} ${REFUSE}`,
  ];
  const tenantBuilds = tenantRules(`${BRIDGES.tenant}+`, config.tenantAllow, nodes);
  return {
    name: 'SHIPONCE-SWARM',
    input: [
      ...apps.map((bridge) => `-i ${bridge} -p tcp --dport ${config.apiPort} ${REFUSE}`),
      ...own.map((bridge) => offOverlays(bridge)),
      ...tenant.input,
    ],
    forward: [
      ...apps.flatMap(toApps),
      ...own.flatMap(offNodes),
      ...linkLocalRules(bridges['admin-account']),
      ...tenant.forward,
      ...tenantBuilds.forward,
    ],
    // The engine's userland proxy would carry IPv6 and neighbours' connections around the rules above.
    output: apps.map((bridge) => `-o ${bridge} -m conntrack ! --ctstate DNAT ${REFUSE}`),
    noIpv6: tenant.noIpv6,
  };
}
