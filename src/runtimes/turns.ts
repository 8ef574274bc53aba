export type InTurn = <T>(key: string, work: () => Promise<T>, signal?: AbortSignal) => Promise<T>;

/** Runs work that has the same key one piece at a time. A signal ends the wait for a turn, not the work. */
export function takingTurns(): InTurn {
  const last = new Map<string, Promise<unknown>>();
  return (key, work, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const giveUp = () => reject(signal?.reason);
      signal?.addEventListener('abort', giveUp);
      const turn = (last.get(key) ?? Promise.resolve())
        .then(() => {
          signal?.removeEventListener('abort', giveUp);
          signal?.throwIfAborted();
          return work();
        })
        .then(resolve, reject)
        .finally(() => last.get(key) === turn && last.delete(key));
      last.set(key, turn);
    });
}
