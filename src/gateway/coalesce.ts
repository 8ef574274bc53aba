/** Runs `work` on request, one run at a time. All requests that come during a run share the next one. */
export function coalesce(work: () => Promise<void>, onError: (error: unknown) => void) {
  let last = Promise.resolve();
  let waiting = false;
  let stopped = false;
  return {
    request(): void {
      if (waiting) return;
      waiting = true;
      last = last.then(() => {
        waiting = false;
        return stopped ? undefined : work().catch(onError);
      });
    },
    stop(): Promise<void> {
      stopped = true;
      return last;
    },
  };
}
