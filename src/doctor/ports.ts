import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename } from 'node:path';
import { urlToHttpOptions } from 'node:url';
import { type Config, variableOf } from '../config/config.js';
import { dataFiles } from '../config/data-files.js';
import { ownAddress } from '../config/loopback.js';
import { lockInstance } from '../database/instance-lock.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { type Finding, fail, ok, skip } from './finding.js';

const ANSWER_MS = 10_000;

const LISTENERS = [
  { role: 'api', hostKey: 'apiHost', portKey: 'apiPort' },
  { role: undefined, hostKey: 'apiHost', portKey: 'metricsPort' },
  { role: 'gateway', hostKey: 'gatewayHost', portKey: 'gatewayPort' },
  { role: 'gateway', hostKey: 'gatewayHost', portKey: 'httpsPort' },
] as const;

type Listener = (typeof LISTENERS)[number] & { host: string; port: number };

/** A running server must answer on its ports. Otherwise they must be free to bind. */
export async function checkPorts(config: Config): Promise<Finding> {
  const listeners = LISTENERS.flatMap((listener) => {
    const port = config[listener.portKey];
    const used = port && (!listener.role || config.roles.includes(listener.role));
    return used ? { ...listener, host: config[listener.hostKey], port } : [];
  });
  if (listeners.length === 0) return skip('These roles listen on no port.');
  const running = isRunning(config.dataDir);
  const faults = (await Promise.all(listeners.map(running ? faultOfAnswering : faultOfBinding))).filter(Boolean);
  if (faults.length > 0) return fail(faults.join(' '));
  const ports = listeners.map(({ port }) => port).join(', ');
  return ok(
    running ? `The server is running, and answers on ${ports}.` : `No server is running. Free to bind: ${ports}.`,
  );
}

function isRunning(dataDir: string): boolean {
  const { locks } = dataFiles(dataDir);
  const files = existsSync(locks) ? readdirSync(locks).filter((file) => file.endsWith('.lock')) : [];
  try {
    for (const file of files) lockInstance(dataDir, basename(file, '.lock'))();
    return false;
  } catch (error) {
    if (error instanceof ShiponceError) return true;
    throw error;
  }
}

async function faultOfBinding({ host, port, hostKey, portKey }: Listener): Promise<string | undefined> {
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
    server.close();
    return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') return `Another program has port ${port}. Stop it, or change ${variableOf(portKey)}.`;
    if (code === 'EACCES')
      return `This user may not bind port ${port}. Use the systemd unit, or raise ${variableOf(portKey)}.`;
    return `${host} cannot be bound (${messageOf(error)}). Set ${variableOf(hostKey)} to an address of this machine.`;
  }
}

async function faultOfAnswering({ host, port, role, portKey }: Listener): Promise<string | undefined> {
  const url = new URL(`http://${ownAddress(host, port)}/healthz`);
  const signal = AbortSignal.timeout(ANSWER_MS);
  try {
    if (role === 'gateway') {
      const socket = connect(port, urlToHttpOptions(url).hostname ?? host);
      await once(socket, 'connect', { signal }).finally(() => socket.destroy());
    } else {
      const { status } = await fetch(url, { signal });
      if (status !== 200) throw new Error(`/healthz gave ${status}`);
    }
    return undefined;
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    return `The running server does not answer on ${variableOf(portKey)}, ${port} (${cause}). Read its log, and restart it if its settings have changed.`;
  }
}
