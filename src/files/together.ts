import { inParallel } from './in-parallel.js';

/**
 * Does the work for several items side by side. The first failure aborts the rest, and is thrown once they have all
 * ended.
 */
export async function together<T>(
  items: T[],
  { width = items.length, signal }: { width?: number; signal: AbortSignal },
  work: (item: T, signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const failed = new AbortController();
  const either = AbortSignal.any([signal, failed.signal]);
  await inParallel(items, width, (item) =>
    work(item, either).catch((error) => {
      failed.abort(error);
      throw failed.signal.reason;
    }),
  );
}
