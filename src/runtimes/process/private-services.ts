import { mkdir, readlink, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { DEFAULT_PORT, peerVariables } from '../peers.js';
import type { InstanceSpec } from '../runtime.js';
import { quote } from './environment.js';
import { ensureFile, type Folders } from './folders.js';
import { releasePort, reservePort } from './ports.js';

/**
 * Loaded into the Node programs of a project that has private services. A connection to `cache:6379` goes to where
 * that service really is, and the service itself listens there even if its code names 6379.
 */
const PRELOAD = `
const net = require('node:net');
const services = JSON.parse(process.env.PRIVATE_SERVICES || '[]');
const hasPort = (service, port) => [service.port, service.namedPort].includes(Number(port));

function redirect(prototype, method, find) {
  const original = prototype[method];
  prototype[method] = function (...given) {
    // net.connect hands its arguments on in one array.
    const args = Array.isArray(given[0]) ? given[0] : given;
    const hasOptions = typeof args[0] === 'object' && args[0] !== null;
    const service = hasOptions ? find(args[0].port, args[0].host) : find(args[0], args[1]);
    if (service && hasOptions) args[0] = { ...args[0], port: service.port, host: service.host };
    else if (service) args.splice(0, typeof args[1] === 'string' ? 2 : 1, service.port, service.host);
    return original.apply(this, given);
  };
}

const hasHost = (service, host) => host === service.name || (host === service.host && host !== '127.0.0.1');
redirect(net.Socket.prototype, 'connect', (port, host) => services.find((each) => hasHost(each, host) && hasPort(each, port)));
redirect(net.Server.prototype, 'listen', (port) => services.find((each) => each.own && hasPort(each, port)));
`;

export const projectOfRecord = (record: string) => record.slice(0, record.indexOf('.'));

/**
 * Where a private service listens. It keeps the address for as long as its project exists, so that those who were
 * told it need no restart when the service has one.
 */
export async function privateAddress(folders: Folders, projectId: string, service: string) {
  const record = `${projectId}.${service}`;
  const link = join(folders.peers, record);
  if (!(await readlink(link).catch(ifAbsent))) {
    await mkdir(folders.peers, { recursive: true });
    const reserved = await reservePort(folders, record);
    await symlink(String(reserved), link).catch(async (error) => {
      await releasePort(folders, record, reserved);
      if (error.code !== 'EEXIST') throw error;
    });
  }
  const port = Number(await readlink(link));
  // With a host of its own, CACHE_HOST and a port 6379 written in the code never lead to the machine's own Redis.
  return { host: process.platform === 'linux' ? `127.1.${port >> 8}.${port & 255}` : '127.0.0.1', port };
}

/** Adds to an environment what it takes to reach the private services. `own` names the one that this instance is. */
export async function withPeers(folders: Folders, spec: InstanceSpec, env: NodeJS.ProcessEnv, own?: string) {
  if (spec.peers.length === 0) return env;
  const services = await Promise.all(
    spec.peers.map(async ({ name, port = DEFAULT_PORT }) => ({
      name,
      namedPort: port,
      own: name === own,
      ...(await privateAddress(folders, spec.projectId, name)),
    })),
  );
  const preload = join(folders.root, 'names', 'preload.cjs');
  const programs = join(folders.root, 'names', 'bin');
  await ensureFile(preload, PRELOAD);
  // For start scripts that set NODE_OPTIONS themselves.
  const node = `#!/bin/sh\nexec "$(PATH=\${PATH##*${quote(programs + delimiter)}}; command -v node)" --require ${quote(preload)} "$@"\n`;
  await ensureFile(join(programs, 'node'), node, 0o755);
  return {
    ...peerVariables(services),
    ...env,
    PRIVATE_SERVICES: JSON.stringify(services),
    NODE_OPTIONS: `--require ${JSON.stringify(preload)} ${env.NODE_OPTIONS ?? ''}`.trim(),
    PATH: programs + delimiter + env.PATH,
  };
}
