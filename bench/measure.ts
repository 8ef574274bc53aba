/** One line of the report: our figure beside a peer's, both from the same run. */
export interface Row {
  work: string;
  unit: 'ms' | '/s' | 'MB';
  ours: number;
  peer?: { name: string; value: number };
  /** Bounds on ours divided by the peer's figure, or on ours where there is no peer. */
  goal?: { atLeast: number } | { atMost: number };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** Milliseconds that the work takes. */
export async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the contenders in turn, reversing the order each round, and gives each one's median. Round 0 only warms up. */
export async function alternate<Name extends string>(
  rounds: number,
  contenders: Record<Name, (round: number) => Promise<number>>,
): Promise<Record<Name, number>> {
  const names = Object.keys(contenders) as Name[];
  const samples = new Map(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round <= rounds; round++) {
    for (const name of round % 2 ? names.toReversed() : names) {
      const sample = await contenders[name](round);
      if (round > 0) samples.get(name).push(sample);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples.get(name))])) as Record<Name, number>;
}
