/** A worker's share of busy time above which it is short of CPU, and below which it has room for more. */
const FULL = 0.85;
const ROOMY = 0.5;
const LOOKS_BEFORE_GROWING = 2;
const LOOKS_BEFORE_SHRINKING = 30;

export type Decision = 'grow' | 'shrink' | { shedFrom: number } | undefined;

/** Decides from each look at how busy the workers are. It grows after a short wait and shrinks after a long one. */
export function createScaling(maxWorkers: number): (busy: number[]) => Decision {
  let full = 0;
  let spare = 0;
  return (busy) => {
    const total = busy.reduce((sum, share) => sum + share, 0);
    full = total > FULL * busy.length && busy.length < maxWorkers ? full + 1 : 0;
    spare = total < ROOMY * (busy.length - 1) ? spare + 1 : 0;
    if (full >= LOOKS_BEFORE_GROWING || spare >= LOOKS_BEFORE_SHRINKING) {
      const decision = full > 0 ? 'grow' : 'shrink';
      full = spare = 0;
      return decision;
    }
    const most = Math.max(...busy);
    return most > FULL && Math.min(...busy) < ROOMY ? { shedFrom: busy.indexOf(most) } : undefined;
  };
}
