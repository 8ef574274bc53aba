import { readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { inParallel } from '../../files/in-parallel.js';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Whether it was started with the `NAME=value` asked for. */
  marked: boolean;
}

/** The machine's living processes. Zombies are left out: where nothing reaps them, they stay for good. */
export interface ProcessTable {
  list(mark: string): Promise<ProcessEntry[]>;
  /** Tells a process from any other that has had or will have its id. Undefined once it has ended. */
  identify(pid: number): Promise<string | undefined>;
}

/** The fields of /proc/PID/stat from the state on. */
function statOf(pid: number): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields;
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

const procTable: ProcessTable = {
  async list(mark) {
    const entries: ProcessEntry[] = [];
    await inParallel((await readdir('/proc')).map(Number).filter(Boolean), 4, async (pid) => {
      const stat = statOf(pid);
      const group = Number(stat?.[2]);
      if (!stat || group === 0) return;
      const environment = await readFile(`/proc/${pid}/environ`).catch(() => undefined);
      entries.push({ pid, parent: Number(stat[1]), group, marked: environment?.includes(mark) ?? false });
    });
    return entries;
  },
  async identify(pid) {
    const startTicks = statOf(pid)?.[19];
    return startTicks && `${readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()} ${startTicks}`;
  },
};

export const psTable: ProcessTable = {
  async list(mark) {
    const withEnvironment = process.platform === 'darwin' ? '-axwwE' : 'axwwe';
    const { stdout } = await execa('ps', [withEnvironment, '-o', 'pid=,ppid=,pgid=,state=,command='], { lines: true });
    return stdout.flatMap((line) => {
      const [, pid, parent, group] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]/.exec(line) ?? [];
      return pid
        ? [{ pid: Number(pid), parent: Number(parent), group: Number(group), marked: line.includes(mark) }]
        : [];
    });
  },
  async identify(pid) {
    const { stdout } = await execa('ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
      env: { LC_ALL: 'C', TZ: 'UTC' },
      reject: false,
    });
    return /^\s*[^Z\s]\S*\s+(.*\S)/.exec(stdout)?.[1];
  },
};

export const processTable = process.platform === 'linux' ? procTable : psTable;
