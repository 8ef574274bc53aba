import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Container, ContainerCreateOptions } from 'dockerode';
import { ShiponceError } from '../../errors/error.js';
import { outputOf } from '../commands.js';
import type { Execution, Exit } from '../runtime.js';
import { createContainer, jobName, removeContainer, usingContainer } from './containers.js';
import { type Engine, reasonOf, statusOf } from './engine.js';
import { captionOf } from './names.js';
import type { PrivateNetworks } from './private-networks.js';
import { readAhead } from './read-ahead.js';
import { frames } from './streams.js';

const CONTROL_D = '\x04';

/** Runs a command to its end in a container that is then removed. */
export async function runInContainer(
  engine: Engine,
  networks: PrivateNetworks,
  execution: Execution,
  options: ContainerCreateOptions,
  afterwards?: (ended: Container) => Promise<void>,
): Promise<Exit> {
  const { input, terminal, signal } = execution;
  const sockets: Duplex[] = [];
  const request = {
    ...options,
    Tty: Boolean(terminal),
    OpenStdin: Boolean(input),
    StdinOnce: Boolean(input),
    // The output goes to the caller alone, and may be a whole database.
    HostConfig: {
      ...options.HostConfig,
      LogConfig: { Type: 'none', Config: {} },
      ...(terminal && { ConsoleSize: [terminal.rows, terminal.columns] as [number, number] }),
    },
  };

  async function launch(network?: string) {
    signal.throwIfAborted();
    const container = await createContainer(engine, `${jobName(execution.name)}_${captionOf(execution)}`, request);
    try {
      if (network) await engine.docker.getNetwork(network).connect({ Container: container.id });
      const socket = await attach(engine, container, { stdout: true, stderr: true });
      sockets.push(socket);
      const output = readAhead(container, socket);
      // On a connection of its own, since a write that comes after the command's end would destroy unread output.
      const stdin = input && (await attach(engine, container, { stdin: true }));
      if (stdin) sockets.push(stdin);
      await container.start();
      // Asked now, as another process may remove the container the moment that it ends.
      const exited = container.wait();
      exited.catch(() => {});
      return { container, output, stdin, exited };
    } catch (error) {
      await removeContainer(container);
      if (!statusOf(error)) throw error;
      throw new ShiponceError('start_failed', `The command's container could not start: ${reasonOf(error)}`);
    }
  }

  async function converse({ container, output, stdin, exited }: Awaited<ReturnType<typeof launch>>): Promise<Exit> {
    if (terminal) {
      // It fails once the command has ended.
      const resize = (w: number, h: number) => container.resize({ w, h }).catch(() => {});
      let resizing = resize(terminal.columns, terminal.rows);
      terminal.onResize?.((columns, rows) => {
        resizing = resizing.then(() => resize(columns, rows));
      });
    }
    // A terminal has no end of input but the key for it.
    const endInput = () => (terminal ? stdin?.write(CONTROL_D) : stdin?.end());
    if (stdin) input?.on('error', endInput).on('end', endInput).pipe(stdin, { end: false });
    await passOn(output, execution, Boolean(terminal));
    const code: number = (await exited).StatusCode;
    await afterwards?.(container);
    return { code, exit: `exit code ${code}` };
  }

  try {
    const launched = await networks.join(execution, launch);
    return await usingContainer(launched.container, () => converse(launched), { signal });
  } finally {
    for (const socket of sockets) socket.destroy();
    if (execution.peers.length > 0) await networks.removeIfUnused(execution.projectId);
  }
}

/** Hands the engine's stream, which has frames unless it is `raw`, to the execution at the pace that it takes it. */
export async function passOn(stream: AsyncIterable<Buffer>, execution: Execution, raw = false): Promise<void> {
  const { signal } = execution;
  const output = outputOf(execution);
  async function deliver() {
    if (raw) for await (const bytes of stream) await output('stdout', bytes);
    else for await (const whole of frames(stream)) for (const [name, bytes] of whole) await output(name, bytes);
  }
  signal.throwIfAborted();
  const ended = new AbortController();
  // The reader may never take another byte once the run is aborted.
  await Promise.race([deliver(), once(signal, 'abort', { signal: ended.signal })]).finally(() => ended.abort());
  signal.throwIfAborted();
}

/** dockerode's own `attach` sends its options as a body too, which can end up in the command's input. */
export function attach({ docker }: Engine, { id }: Container, streams: object): Promise<Duplex> {
  const request = { path: `/containers/${id}/attach?`, method: 'POST', hijack: true, statusCodes: { 101: true } };
  return new Promise((resolve, reject) => {
    docker.modem.dial({ ...request, options: { stream: true, ...streams }, file: Buffer.alloc(0) }, (error, socket) =>
      error ? reject(error) : resolve((socket as Duplex).on('error', () => {})),
    );
  });
}
