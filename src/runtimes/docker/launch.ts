import { posix } from 'node:path';
import type { ImageInspectInfo } from 'dockerode';
import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { DEFAULT_PORT, listens, peerVariables } from '../peers.js';
import { CERTIFICATE_VARIABLE } from '../postgres-host.js';
import type { InstanceSpec } from '../runtime.js';
import { envList } from './containers.js';
import { LINKED_MOUNT, NODE_LABEL } from './names.js';
import { asWords } from './without-shell.js';

const HOST = '0.0.0.0';
export const toldAt = (port: string | undefined) => (port ? `${HOST}:${port}` : undefined);

/**
 * A shell or a package manager ends on SIGTERM without waiting for the app, and the container ends with it. This
 * signals every process and waits for them all. npm is left out, as it would pass the signal on a second time.
 */
const RELAY_SIGNAL = `
finish() {
  trap '' TERM
  for process in /proc/[0-9]*; do
    read -r name <$process/comm
    case \${process#/proc/}:$name in 1:* | $$:* | *:*npm*) ;; *) kill \${process#/proc/} ;; esac
  done
  wait
  while kill -0 -1; do sleep 0.05; done
  exit 0
}
trap 'finish 2>/dev/null' TERM
"$@" &
wait $!`;

/** Node takes further certificates only from a file. */
const TRUST_DATABASE = `[ -n "$NODE_EXTRA_CA_CERTS" ] || { printf %s "$${CERTIFICATE_VARIABLE}" >/dev/shm/database.crt && export NODE_EXTRA_CA_CERTS=/dev/shm/database.crt; }
exec "$@"`;

const LAUNCHER = /^(sh|bash|npm|npx|yarn|pnpm)$/;

/** How a release's image is run, on either runtime. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: string[];
  /** Unset for all but an instance that listens. */
  port?: number;
}

export type Purpose = 'instance' | 'run';

/** Where a command runs, or without one, the top of the app's files. */
export const folderOf = ({ Config }: ImageInspectInfo, command: Command | undefined) =>
  posix.resolve('/', Config.WorkingDir || '.', (Config.Labels?.[NODE_LABEL] && command?.cwd) || '.');

export function launchOf(
  image: ImageInspectInfo,
  { service, env, peers, kept }: InstanceSpec,
  command: Command | undefined,
  purpose: Purpose,
  withoutShell = false,
): Launch {
  const { Labels, Env, StopSignal } = image.Config as typeof image.Config & {
    StopSignal?: string;
  };
  const { container } = service;
  const entrypoint = container?.entrypoint ?? [image.Config.Entrypoint ?? []].flat();
  const words = container?.command ?? (container?.entrypoint ? [] : (image.Config.Cmd ?? []));
  // A job's release command has no words of its own.
  const own = command?.argv.length ? command.argv : undefined;
  const argv = own ?? [...entrypoint, ...words];
  if (argv.length === 0) {
    throw new ShiponceError(
      'start_failed',
      'The image has nothing to run. End the Dockerfile with CMD, or set "start" in shiponce.json.',
    );
  }
  const program = own ? argv[0] : [entrypoint[0], words[0]].find((each) => each && LAUNCHER.test(posix.basename(each)));
  // A run is killed rather than asked to stop, and behind the relay it would get no input.
  const relays = purpose === 'instance' && !StopSignal && LAUNCHER.test(posix.basename(program ?? ''));
  const port = purpose === 'instance' && listens(service) ? (service.port ?? DEFAULT_PORT) : undefined;
  // Uploads are often renamed from the temporary folder into a kept one, which fails across file systems.
  const linked = kept?.find(({ inside, folder }) => inside && folder);
  const temporary = linked && { TMPDIR: `${LINKED_MOUNT}/${linked.volumeId}/tmp` };
  const ofPeers = peerVariables(peers.map((peer) => ({ ...peer, host: peer.name, port: peer.port ?? DEFAULT_PORT })));
  const trusting =
    env[CERTIFICATE_VARIABLE] && Labels?.[NODE_LABEL] ? ['/bin/sh', '-c', TRUST_DATABASE, 'shiponce'] : [];
  const told = port && { HOST, PORT: String(port) };
  // A compose file's services find each other without variables, and say themselves where they listen.
  const all = container
    ? { ...temporary, ...env, ...(service.type === 'web' && told), ...container.env }
    : { ...temporary, ...ofPeers, ...command?.env, ...env, ...told };
  const ofImage = Object.fromEntries((Env ?? []).map((each) => each.split(/=(.*)/s, 2)));
  return {
    argv:
      command && withoutShell
        ? asWords(command, { ...ofImage, ...all })
        : [...trusting, ...(relays ? ['/bin/sh', '-c', RELAY_SIGNAL, 'shiponce'] : []), ...argv],
    cwd: folderOf(image, command),
    env: envList(all),
    port,
  };
}
