import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from '../../contract/release.js';
import type { Attended, Exit, Work } from '../runtime.js';
import { environmentOf, homeOf } from './environment.js';
import type { Folders } from './folders.js';
import { endTree, markOf, signalGroups } from './process-tree.js';

const CANCEL_GRACE_SECONDS = 1;

/** Runs a command in a release's folder. */
export type RunCommand = (command: Command, release: string) => Promise<Exit>;

/** Lets `work` run commands, and ends whatever they leave. Its folder tells `sweep` to do so if the server dies. */
export async function withCommands<T>(folders: Folders, job: Work & Attended, work: (run: RunCommand) => Promise<T>) {
  const folder = join(folders.work, job.name);
  await mkdir(folder, { recursive: true });
  await mkdir(homeOf(folders, job.projectId), { recursive: true });
  let ranAny = false;
  try {
    return await work((command, release) => {
      ranAny = true;
      const env = { ...environmentOf(folders, job, command), ...markOf(folder) };
      return runCommand(command, join(release, command.cwd), env, job);
    });
  } finally {
    if (ranAny) await endTree(folder, job.signal.aborted ? CANCEL_GRACE_SECONDS : 0);
    await rm(folder, { recursive: true, force: true });
  }
}

async function runCommand(command: Command, cwd: string, env: NodeJS.ProcessEnv, { log, signal }: Attended) {
  signal.throwIfAborted();
  // One pipe for both streams keeps their order, so that neither cuts into a secret that the other is printing.
  const child = spawn('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', ...command.argv], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  child.stdout.setEncoding('utf8').on('data', log);
  const drained = new Promise((resolve) => child.stdout.once('close', resolve));
  try {
    const [code, killedBy] = await once(child, 'exit', { signal });
    if (child.pid) signalGroups([child.pid], 'SIGKILL');
    // A daemon that left the group may hold the pipe open.
    await Promise.race([drained, delay(2000, undefined, { ref: false })]);
    if (killedBy) return { code: 128 + constants.signals[killedBy as NodeJS.Signals], exit: `signal ${killedBy}` };
    return { code, exit: `exit code ${code}` };
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    child.stdout.off('data', log);
  }
}
