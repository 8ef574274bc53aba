/** Wraps work so that callers share a run that began within `maxAgeMs`. A failed run is not kept. */
export function recent<T>(work: () => Promise<T>): (maxAgeMs: number) => Promise<T> {
  let last: { at: number; result: Promise<T> } | undefined;
  return (maxAgeMs) => {
    if (last && performance.now() - last.at < maxAgeMs) return last.result;
    const run = { at: performance.now(), result: work() };
    last = run;
    run.result.catch(() => {
      if (last === run) last = undefined;
    });
    return run.result;
  };
}
