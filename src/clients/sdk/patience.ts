/** Resolves after a time, or rejects with the signal's reason. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    }, milliseconds);
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    signal?.addEventListener('abort', abort, { once: true });
  });
}

/** Doubles from 0.1 s to 2 s. The jitter keeps the followers of a restarted server from returning all at once. */
export const backoff = (attempt: number) => Math.min(100 * 2 ** attempt, 2000) * (0.5 + Math.random() / 2);

/** A signal that aborts with its parent, or when `feed` has not been called for a time. */
export function watchdog(milliseconds: number, parent?: AbortSignal) {
  const controller = new AbortController();
  const abort = () => controller.abort(parent?.reason);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const rest = () => clearTimeout(timer);
  const feed = () => {
    rest();
    if (milliseconds === Infinity) return;
    timer = setTimeout(() => controller.abort(new Error('it stopped answering')), milliseconds);
  };
  parent?.addEventListener('abort', abort, { once: true });
  feed();
  return {
    signal: controller.signal,
    feed,
    rest,
    abort: () => controller.abort(),
    release() {
      rest();
      parent?.removeEventListener('abort', abort);
    },
  };
}
