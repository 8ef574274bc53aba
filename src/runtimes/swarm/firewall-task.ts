import { FIREWALL_CAPABILITIES, HOST_FILES } from '../docker/firewall-rules.js';
import type { Registry } from './registry.js';

/** The template of a task that runs a command which changes its node's firewall. */
export async function firewallTask(registry: Registry, Command: string[]) {
  const ContainerSpec = {
    Image: await registry.toolImage(),
    Command,
    User: '0:0',
    Mounts: [HOST_FILES],
    CapabilityAdd: FIREWALL_CAPABILITIES.map((name) => `CAP_${name}`),
    Privileges: { SELinuxContext: { Disable: true } },
  };
  return { ContainerSpec, Networks: [{ Target: 'host' }] };
}
