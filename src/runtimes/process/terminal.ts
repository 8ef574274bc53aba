import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Execution } from '../runtime.js';
import { quote } from './environment.js';

const LINUX = process.platform === 'linux';

/** A command line that runs `argv` in a terminal made by the system's `script`, and follows changes of its size. */
export function inTerminal(argv: string[], terminal: NonNullable<Execution['terminal']>, folder: string): string[] {
  const deviceFile = join(folder, 'terminal');
  const size = (columns: number, rows: number) => [
    'cols',
    String(Math.trunc(columns)),
    'rows',
    String(Math.trunc(rows)),
  ];
  let resizing: Promise<unknown> = Promise.resolve();
  terminal.onResize?.((columns, rows) => {
    resizing = resizing
      .then(() => readFile(deviceFile, 'utf8'))
      .then((device) => execa('stty', [LINUX ? '-F' : '-f', device.trim(), ...size(columns, rows)]))
      // The command has not begun, or has ended.
      .catch(() => {});
  });
  const inside = `stty ${size(terminal.columns, terminal.rows).join(' ')}; tty >${quote(deviceFile)}; exec ${argv.map(quote).join(' ')}`;
  if (LINUX) return ['env', 'SHELL=/bin/sh', 'script', '--quiet', '--return', '--command', inside, '/dev/null'];
  // The BSD program reads from a pipe, but not from the socket that Node gives a child.
  return ['/bin/bash', '-c', 'exec script -q /dev/null /bin/sh -c "$0" < <(cat)', inside];
}
