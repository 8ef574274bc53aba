import { createInterface } from 'node:readline';
import type { CopierJob, Copying } from './copying.js';
import type { Calls } from './program/calls.js';

export type Copier = Parameters<Parameters<typeof withCopier>[3]>[0];

type Call = <Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>) => ReturnType<Calls[Name]>;

/** Runs a copier during the work. Aborting ends it, and its calls then reject. */
export async function withCopier<T>(
  copying: Copying,
  job: CopierJob,
  signal: AbortSignal,
  work: (copier: { paths: Record<string, string>; call: Call; complete(): Promise<void> }) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const copier = await copying.start(job);
  const answers = createInterface({ input: copier.output })[Symbol.asyncIterator]();
  // A write to a copier that has ended fails, which the missing answer tells better.
  copier.input.on('error', () => {});
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= copier.stop());
  const abort = () => void stop().catch(() => {});
  signal.addEventListener('abort', abort);

  const call = (async (...request: unknown[]) => {
    signal.throwIfAborted();
    copier.input.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await answers.next();
    signal.throwIfAborted();
    if (done) throw new Error(`The copier ended early. ${copier.complaints()}`.trim());
    const { result, error } = JSON.parse(value);
    if (error) throw Object.assign(new Error(error.message), { code: error.code });
    return result;
  }) as Call;

  /** Brings a snapshot that has begun to one moment. The apps are paused only if they keep writing. */
  async function complete(): Promise<void> {
    const writers = await copier.findWriters();
    for (let tries = 1; !(await call('catchUp')); tries++) {
      if (await writers.whilePaused(() => call('complete', writers.processes, tries === PAUSES))) return;
    }
  }

  try {
    return await work({ paths: copier.paths, call, complete });
  } finally {
    signal.removeEventListener('abort', abort);
    await stop();
  }
}

/** The last pause lasts as long as it takes. */
const PAUSES = 3;
