import { plain } from '../../logs/plain-text.js';

export const print = (text: string) => process.stdout.write(`${plain(text)}\n`);
export const printJson = (value: object) => process.stdout.write(`${JSON.stringify(value)}\n`);

/** Progress, notes and errors go to standard error. */
export const warn = (text: string) => process.stderr.write(`${plain(text)}\n`);

type Cell = string | number | null | undefined | false;

/** Rows in aligned columns. */
export function columns(rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => (cell || cell === 0 ? String(cell) : '-')));
  const widths: number[] = [];
  for (const row of cells) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  const line = (row: string[]) => row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join('  ');
  return cells.map((row) => line(row).trimEnd()).join('\n');
}

export const table = (head: string[], rows: Cell[][], ifEmpty: string) =>
  rows.length ? columns([head, ...rows]) : ifEmpty;

/** An ISO time, to the second. */
export const moment = (time: string | null) => time && `${time.slice(0, 10)} ${time.slice(11, 19)}Z`;

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(count || 1) / 3), 4);
  return `${Number((count / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
