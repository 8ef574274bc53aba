import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { execa } from 'execa';

/** The server under test has the last core. The load and the app behind the proxy have the others. */
export const SERVER_CORE = String(availableParallelism() - 1);
export const OTHER_CORES = `0-${Math.max(availableParallelism() - 2, 0)}`;

export const pin = (pid: number, cores: string) => execa('taskset', ['-a', '-c', '-p', cores, String(pid)]);

export interface Target {
  pid: number;
  port: number;
  host: string;
  path: string;
}

const MS_PER_UNIT = { us: 0.001, ms: 1, s: 1000 };
const MS_PER_TICK = 10;

function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** Runs wrk against loopback for so many seconds, or until the work is done. Any failed request throws. */
export async function load(
  { pid, port, host, path }: Target,
  connections: number,
  lasting: number | (() => Promise<unknown>),
) {
  const before = cpuMs(pid);
  const seconds = typeof lasting === 'number' ? lasting : 120;
  const options = ['-t1', `-c${connections}`, `-d${seconds}s`, '--latency', '-H', `Host: ${host}`];
  const wrk = execa('taskset', ['-c', OTHER_CORES, 'wrk', ...options, `http://127.0.0.1:${port}${path}`]);
  if (typeof lasting !== 'number') await lasting().finally(() => wrk.kill('SIGINT'));
  const { stdout } = await wrk;
  if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`Requests to ${host} failed:\n${stdout}`);
  const [, p99, unit] = /99%\s+([\d.]+)(\w+)/.exec(stdout);
  return {
    rate: Number(/Requests\/sec:\s+([\d.]+)/.exec(stdout)[1]),
    p99: Number(p99) * MS_PER_UNIT[unit],
    cpuPerThousand: (1000 * (cpuMs(pid) - before)) / Number(/(\d+) requests in/.exec(stdout)[1]),
  };
}
