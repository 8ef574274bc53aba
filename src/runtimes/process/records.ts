import { readFileSync } from 'node:fs';
import { ifAbsent } from '../../errors/if-absent.js';

/**
 * Reads one of the runtime's own small files, which a publish does dozens of times. Doing so at once takes a fraction
 * of the processor time of the four trips to the thread pool that `readFile` makes.
 */
export function readRecord(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    return ifAbsent(error as NodeJS.ErrnoException);
  }
}
