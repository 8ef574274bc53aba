import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { outputOf } from '../commands.js';
import type { Attended, Execution, Exit, Work } from '../runtime.js';
import { homeOf } from './environment.js';
import type { Folders } from './folders.js';
import { endTree, markOf, signalGroups } from './process-tree.js';
import { inTerminal } from './terminal.js';

const CANCEL_GRACE_SECONDS = 1;
const LAST_OUTPUT_MS = 2000;

type Job = Work & Attended & Pick<Execution, 'input' | 'terminal' | 'output'>;

export type RunCommand = (argv: string[], cwd: string, env: NodeJS.ProcessEnv) => Promise<Exit>;

/** Lets `work` run commands, and ends whatever they leave. Its folder tells `endStrays` to do so if the server dies. */
export async function withCommands<T>(folders: Folders, job: Job, work: (run: RunCommand) => Promise<T>) {
  const folder = join(folders.work, job.name);
  await mkdir(folder, { recursive: true });
  await mkdir(homeOf(folders, job.projectId), { recursive: true });
  let ranAny = false;
  try {
    return await work((argv, cwd, env) => {
      ranAny = true;
      const marked = { ...env, ...markOf(folder) };
      return job.terminal
        ? runCommand(inTerminal(argv, job.terminal, folder), cwd, { TERM: 'xterm', ...marked }, job)
        : runCommand(argv, cwd, marked, job);
    });
  } finally {
    if (ranAny) await endTree(folder, job.signal.aborted ? CANCEL_GRACE_SECONDS : 0);
    await rm(folder, { recursive: true, force: true });
  }
}

async function runCommand(argv: string[], cwd: string, env: NodeJS.ProcessEnv, job: Job): Promise<Exit> {
  const { input, signal } = job;
  signal.throwIfAborted();
  // For a log, one pipe keeps the order of both streams, so that neither cuts into a secret that the other is printing.
  const child = spawn('/bin/sh', ['-c', `exec "$@" ${job.output ? '' : '2>&1'}`, 'sh', ...argv], {
    cwd,
    env,
    detached: true,
  });
  // The command may end, or close its input, before it has read all of it.
  child.stdin.on('error', () => {});
  if (input) input.on('error', () => child.stdin.end()).pipe(child.stdin);
  else if (!job.terminal) child.stdin.end();

  const output = outputOf(job);
  let delivering = 0;
  let deliveredAt = 0;
  const delivered = Promise.all(
    (['stdout', 'stderr'] as const).map(async (stream) => {
      for await (const bytes of child[stream]) {
        delivering++;
        const pending = output(stream, bytes);
        await pending;
        delivering--;
        if (pending) deliveredAt = performance.now();
      }
      return true;
    }),
  );
  try {
    const exited = once(child, 'exit', { signal });
    const [code, killedBy] = await Promise.race([exited, delivered.then(() => exited)]);
    if (child.pid) signalGroups([child.pid], 'SIGKILL');
    // A daemon that left the group may hold the pipes open, so only a slow reader is waited for without end.
    while (!(await Promise.race([delivered, delay(LAST_OUTPUT_MS, false, { ref: false, signal })]))) {
      if (delivering === 0 && performance.now() - deliveredAt > LAST_OUTPUT_MS / 2) break;
    }
    if (killedBy) return { code: 128 + constants.signals[killedBy as NodeJS.Signals], exit: `signal ${killedBy}` };
    return { code, exit: `exit code ${code}` };
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    input?.unpipe(child.stdin);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}
