import { useEffect, useState } from 'react';

const relative = new Intl.RelativeTimeFormat('en');
const UNITS = [
  ['year', 31_536_000_000],
  ['month', 2_628_000_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** The time, renewed at this interval; null stops the clock. */
export function useNow(everyMs: number | null): number {
  const [, tick] = useState(0);
  useEffect(() => {
    if (everyMs === null) return;
    const timer = setInterval(() => tick((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function When({ time }: { time: string }) {
  const ahead = Date.parse(time) - useNow(30_000);
  const unit = UNITS.find(([, ms]) => Math.abs(ahead) >= ms);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {unit ? relative.format(Math.round(ahead / unit[1]), unit[0]) : 'just now'}
    </time>
  );
}
