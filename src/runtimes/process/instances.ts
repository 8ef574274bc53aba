import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { ShiponceError } from '../../errors/error.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import type { Origin } from '../files/kept-files.js';
import { listens } from '../peers.js';
import type { InstanceSpec, InstanceState, Running } from '../runtime.js';
import { environmentOf, homeOf } from './environment.js';
import { type Folders, namesIn } from './folders.js';
import { readLogFiles } from './instance-output.js';
import { releasePort, reservePort } from './ports.js';
import { privateAddress, withPeers } from './private-services.js';
import { processTable } from './process-table.js';
import { endTree, markOf, treeOf } from './process-tree.js';
import { readRecord } from './records.js';
import { listenersOf } from './sockets.js';
import { SUPERVISOR } from './supervisor.js';

const HOST = '127.0.0.1';
const LAUNCH_MS = 5000;
const LAST_OUTPUT_MS = 1000;
const WATCH_EVERY_MS = 500;

/** All that any server process needs to adopt an instance. It holds no env. */
interface InstanceRecord {
  projectId: string;
  service?: string;
  artifact?: string;
  host?: string;
  /** Unset for a worker. */
  port?: number;
  createdAt: number;
  supervisor?: { pid: number; identity?: string };
}

type Instances = Pick<Running, 'inspect' | 'list' | 'listeners' | 'watch' | 'output' | 'halt' | 'stop'> & {
  start(spec: InstanceSpec, release: string): Promise<void>;
  /** Those that were started in an artifact's folder. Earlier versions recorded none, so theirs may be in any of the project's. */
  instancesOf(origin: Origin): Promise<InstanceState[]>;
};

export function createInstances(folders: Folders, logger: Logger): Instances {
  const exits = new EventEmitter();
  /** Spares the `stop` that follows a `halt` another search of all the machine's processes. */
  let lastHalted: { name: string; createdAt: number } | undefined;
  const folderOf = (name: string) => join(folders.instances, name);

  function write(name: string, record: InstanceRecord): void {
    writeFileSync(join(folderOf(name), 'next.json'), JSON.stringify(record));
    renameSync(join(folderOf(name), 'next.json'), join(folderOf(name), 'instance.json'));
  }

  function read(name: string): InstanceRecord | undefined {
    const text = readRecord(join(folderOf(name), 'instance.json'));
    // A power cut can leave the file empty.
    return text ? JSON.parse(text) : undefined;
  }

  async function addressFor({ name, projectId, service }: InstanceSpec) {
    if (service.type === 'private') return privateAddress(folders, projectId, service.name);
    return listens(service) ? { host: HOST, port: await reservePort(folders, name) } : undefined;
  }

  async function start(spec: InstanceSpec, release: string): Promise<void> {
    const { name, projectId, service, artifact } = spec;
    const command = spec.service.start;
    if (!command) throw new ShiponceError('start_failed', 'This release has no start command. Publish it again.');
    const folder = folderOf(name);
    if (existsSync(folder)) await stop(name, 0);
    const own = service.type === 'private' ? service.name : undefined;
    const env = await withPeers(folders, spec, environmentOf(folders, spec, command), own);
    const address = await addressFor(spec);
    const record = { projectId, service: service.name, artifact, ...address, createdAt: Date.now() };
    mkdirSync(homeOf(folders, projectId), { recursive: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    write(name, record);
    try {
      const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'supervisor', folder, ...command.argv], {
        cwd: join(release, command.cwd),
        env: { ...env, ...(address && { HOST: address.host, PORT: String(address.port) }), ...markOf(folder) },
        detached: true,
        stdio: 'ignore',
      });
      child.once('exit', () => exits.emit('exit')).unref();
      await once(child, 'spawn');
      const pid = child.pid as number;
      write(name, { ...record, supervisor: { pid, identity: await processTable.identify(pid) } });
    } catch (error) {
      await stop(name, 0);
      throw error;
    }
  }

  async function inspect(name: string): Promise<InstanceState | undefined> {
    const record = read(name);
    if (!record) return undefined;
    const { supervisor, projectId, service = ONLY_SERVICE, host = HOST, port } = record;
    const state = { name, projectId, service, addresses: port ? [`${host}:${port}`] : [] };
    const supervised = supervisor
      ? supervisor.identity !== undefined && supervisor.identity === (await processTable.identify(supervisor.pid))
      : Date.now() - record.createdAt < LAUNCH_MS;
    const exitFile = join(folderOf(name), 'exit');
    const exited = statSync(exitFile, { throwIfNoEntry: false });
    // The supervisor ends once the last output is written, unless a child of the app lingers.
    if (supervised && (!exited || Date.now() - exited.mtimeMs < LAST_OUTPUT_MS)) return { ...state, running: true };
    return { ...state, running: false, exit: describeExit(readRecord(exitFile)) };
  }

  async function list(): Promise<InstanceState[]> {
    const states: InstanceState[] = [];
    for (const name of await namesIn(folders.instances)) {
      const state = await inspect(name);
      if (state) states.push(state);
    }
    return states;
  }

  async function halt(name: string, graceSeconds: number): Promise<void> {
    if (!existsSync(folderOf(name))) return;
    const record = read(name);
    await endTree(folderOf(name), graceSeconds);
    // One that is still being launched may have processes yet to come.
    if (record?.supervisor) lastHalted = { name, createdAt: record.createdAt };
  }

  async function stop(name: string, graceSeconds: number): Promise<void> {
    if (!existsSync(folderOf(name))) return;
    const record = read(name);
    const isHalted = lastHalted?.name === name && lastHalted.createdAt === record?.createdAt;
    if (!isHalted) await endTree(folderOf(name), graceSeconds);
    await rm(folderOf(name), { recursive: true, force: true, maxRetries: 3 });
    if (record?.port) await releasePort(folders, name, record.port);
  }

  function watch(onChange: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    let known = new Set<string>();
    let timer: NodeJS.Timeout | undefined;
    // Only a parent is told of an exit, so instances that another process started are polled.
    async function poll() {
      try {
        const exited = (await list()).filter(({ running }) => !running).map(({ name }) => name);
        if (!signal.aborted && exited.some((name) => !known.has(name))) onChange();
        known = new Set(exited);
      } catch (error) {
        logger.warn({ err: error }, 'Could not list the instances');
      }
      if (!signal.aborted) timer = setTimeout(poll, WATCH_EVERY_MS).unref();
    }
    void poll();
    exits.on('exit', onChange);
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      exits.off('exit', onChange);
    });
  }

  return {
    start,
    inspect,
    list,
    halt,
    stop,
    watch,
    async instancesOf({ artifact, projectId }) {
      const found: InstanceState[] = [];
      for (const name of await namesIn(folders.instances)) {
        const record = read(name);
        const isOf = record?.artifact ? record.artifact === artifact : record?.projectId === projectId;
        const state = isOf && (await inspect(name));
        if (state) found.push(state);
      }
      return found;
    },
    listeners: async (name) => listenersOf((await treeOf(folderOf(name))).map(({ pid }) => pid)),
    output: (name, { lines, follow }) =>
      readLogFiles(folderOf(name), lines, follow && (async () => !follow.aborted && !!(await inspect(name))?.running)),
  };
}

function describeExit(status: string | undefined): string {
  if (!status) return 'killed';
  const signal = Object.entries(constants.signals).find(([, number]) => number === Number(status) - 128);
  return signal ? `signal ${signal[0]}` : `exit code ${Number(status)}`;
}
