import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { CliError } from './cli-error.js';

/** Where the CLI keeps the user's login and which folder is which project. */
export const savedPath = (...names: string[]) => join(envPaths('shiponce', { suffix: '' }).config, ...names);

/** Undefined when there is no such file. */
export function readSaved<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    if (error instanceof SyntaxError) throw new CliError('invalid_usage', `${path} is damaged. Delete it.`);
    if (/^(ENOENT|ENOTDIR|EACCES)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Replaces the file in one step, readable by this user alone. */
export function save(path: string, value: object): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.draft`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, path);
}
