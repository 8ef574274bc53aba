// The entry point of a worker, as a thread or as a process.
import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type { MainCalls, WorkerCalls } from './protocol.js';
import { createWorker } from './serving/create-worker.js';

const calls = {} as WorkerCalls;
const main = createBirpc<MainCalls, WorkerCalls>(calls, {
  post: (message) => (parentPort ? parentPort.postMessage(message) : process.send?.(message)),
  on: (listener) => (parentPort ? parentPort.on('message', listener) : process.on('message', listener)),
  eventNames: ['wake', 'keepAwake', 'suspect', 'drained', 'warn'],
  timeout: -1,
});
Object.assign(calls, createWorker(main));

// One visitor's or app's broken connection must not cost all the others theirs.
process.on('uncaughtException', (error) => main.warn('The gateway met an unexpected error', String(error.stack)));

if (!parentPort) {
  process.on('disconnect', () => process.exit());
  // Terminals and service managers signal the whole group, and the server stops its workers in order.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
}
