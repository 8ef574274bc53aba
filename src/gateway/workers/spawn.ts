import { fork } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import type { MainCalls, Sockets, WorkerCalls } from '../protocol.js';

const ENTRY = new URL('../worker.js', import.meta.url);
const FIRST_SHARED_FD = 4;

export interface RunningWorker {
  readonly calls: BirpcReturn<WorkerCalls, MainCalls>;
  /** The shared listening sockets, as this worker numbers them. */
  readonly sockets?: Sockets;
  /** Resolves when it is gone. Calls to it then reject. */
  readonly ended: Promise<void>;
  kill(): Promise<void>;
}

/** The first worker is a thread: a third of the memory of a process, and an event loop of its own all the same. */
export function spawnThread(main: MainCalls): RunningWorker {
  const thread = new Worker(ENTRY, { env: {} });
  return connect(
    main,
    thread,
    (message) => thread.postMessage(message),
    () => thread.terminate(),
  );
}

/** Further workers are processes, since threads cannot each close their own copy of a listening socket. */
export function spawnProcess(main: MainCalls, sockets: Sockets): RunningWorker {
  const child = fork(fileURLToPath(ENTRY), {
    env: {},
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc', ...sockets],
  });
  return {
    ...connect(
      main,
      child,
      (message) => child.send(message, () => {}),
      () => child.kill('SIGKILL'),
    ),
    sockets: sockets.map((_, index) => FIRST_SHARED_FD + index),
  };
}

function connect(
  main: MainCalls,
  peer: EventEmitter,
  post: (message: object) => void,
  kill: () => void,
): RunningWorker {
  const calls = createBirpc<WorkerCalls, MainCalls>(main, {
    post,
    on: (listener) => peer.on('message', listener),
    eventNames: ['forgetCertificates', 'shed'],
    timeout: -1,
  });
  const ended = new Promise<void>((resolve) => {
    peer.on('exit', resolve).on('error', (error: Error) => {
      main.warn('A gateway worker failed', String(error.stack));
      resolve();
    });
  }).then(() => calls.$close());
  return {
    calls,
    ended,
    kill() {
      kill();
      return ended;
    },
  };
}
