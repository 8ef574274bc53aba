import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { Container, ContainerCreateOptions, Exec, ExecCreateOptions, HostConfig } from 'dockerode';
import { type Engine, ignoring } from './engine.js';
import { nodeImage } from './images.js';
import { JOB_PREFIX, labelsOf, TOOL_PREFIX } from './names.js';
import { framedText } from './streams.js';

/** Enough to start as root, own files, bind port 80 and switch user, as nginx does. */
export const CAPABILITIES = [
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'NET_BIND_SERVICE',
  'SETGID',
  'SETUID',
];
export const LOG_LIMITS = { 'max-size': '5m', 'max-file': '2' };
export const CPU_PERIOD = 100_000;

export function limitsOf({ config }: Engine, kind: 'app' | 'build') {
  return {
    memory: (kind === 'app' ? config.appMemoryMb : config.buildMemoryMb) * 2 ** 20,
    cpuQuota: Math.round(config.containerCpus * CPU_PERIOD),
    processes: config.containerProcesses,
  };
}

/** What holds in every container that runs users' code. */
export function confinement(engine: Engine, kind: 'app' | 'build'): HostConfig {
  const { memory, cpuQuota, processes } = limitsOf(engine, kind);
  return {
    Init: true,
    Memory: memory,
    MemorySwap: memory,
    // NanoCpus is refused where it exceeds the machine's cores; a quota is not.
    CpuPeriod: CPU_PERIOD,
    CpuQuota: cpuQuota,
    PidsLimit: processes,
    CapDrop: ['ALL'],
    CapAdd: CAPABILITIES,
    SecurityOpt: ['no-new-privileges'],
    LogConfig: { Type: 'json-file', Config: LOG_LIMITS },
  };
}

export const uniqueSuffix = () => randomBytes(4).toString('hex');
export const jobName = (work: string) => `${JOB_PREFIX}${work}-${uniqueSuffix()}`;
export const envList = (env: Record<string, string>) => Object.entries(env).map(([name, value]) => `${name}=${value}`);

export function createContainer({ docker }: Engine, name: string, options: ContainerCreateOptions): Promise<Container> {
  // Left to itself, dockerode also puts every option, secrets included, in the URL.
  const request = { _query: { name }, _body: { Healthcheck: { Test: ['NONE'] }, ...options } };
  return docker.createContainer(request as ContainerCreateOptions);
}

/** Kills and removes a container with its anonymous volumes, and waits if someone else is at it. */
export async function removeContainer(container: Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    ignoring(404, 409)(error);
    await container.wait({ condition: 'removed', abortSignal: AbortSignal.timeout(30_000) }).catch(ignoring(404));
  }
}

interface Use {
  signal?: AbortSignal;
  /** After a success, do not wait for the removal. */
  hurried?: boolean;
}

/** Removes the container when `use` ends, or at once when the signal aborts. */
export async function usingContainer<T>(container: Container, use: () => Promise<T>, { signal, hurried }: Use = {}) {
  const end = () => removeContainer(container).catch(() => {});
  let succeeded = false;
  signal?.addEventListener('abort', end);
  try {
    signal?.throwIfAborted();
    const result = await use();
    succeeded = !signal?.aborted;
    return result;
  } finally {
    signal?.removeEventListener('abort', end);
    const ending = end();
    if (!(succeeded && hurried)) await ending;
    signal?.throwIfAborted();
  }
}

/** Starts a created container, passes on its output, and gives its exit code. */
export async function runToEnd(container: Container, log: (text: string) => void): Promise<number> {
  const output = await container.attach({ stream: true, stdout: true, stderr: true });
  await container.start();
  for await (const piece of framedText(output)) log(piece);
  return (await container.wait()).StatusCode;
}

/** A container for one of Shiponce's own commands, as root in the Node image, with no network unless given one. */
export async function createTool(engine: Engine, argv: string[], host: HostConfig, name = uniqueSuffix()) {
  return createContainer(engine, TOOL_PREFIX + name, {
    Image: (await nodeImage(engine)).Id,
    Entrypoint: argv,
    User: '0:0',
    Labels: labelsOf(engine),
    HostConfig: { NetworkMode: 'none', ...host },
  });
}

/** Runs a tool to its end and gives its output. A failure throws that output. */
export async function runTool(engine: Engine, argv: string[], host: HostConfig): Promise<string> {
  // AutoRemove, so that nothing stays behind if the server is killed meanwhile.
  const container = await createTool(engine, ['sh', '-c', '"$@" && echo done', 'sh', ...argv], {
    ...host,
    AutoRemove: true,
  });
  return usingContainer(container, async () => {
    const attached = await container.attach({ stream: true, stdout: true, stderr: true });
    await container.start();
    const output = await text(framedText(attached));
    if (!/^done$/m.test(output)) throw new Error(output.trim() || `${argv[0]} failed`);
    return output;
  });
}

/** Runs a command in a running container, passes on its output, and gives its exit code. */
export async function execute(container: Container, log: (text: string) => void, options: ExecCreateOptions) {
  const exec = await container.exec({ ...options, AttachStdout: true, AttachStderr: true });
  for await (const piece of framedText(await exec.start({}))) log(piece);
  return exitCodeOf(exec);
}

export async function exitCodeOf(exec: Exec) {
  for (;;) {
    const { ExitCode, Running } = await exec.inspect();
    if (!Running) return ExitCode;
    await delay(20);
  }
}
