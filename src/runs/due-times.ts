import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';

const SECOND_MS = 1000;
const DAY_MS = 86_400_000;

/**
 * The first due time after a moment, in milliseconds since 1970, or null if there is none.
 *
 * When a zone's clocks change, a schedule that runs in every hour follows real time: it runs in a repeated hour both
 * times, and makes up nothing for a skipped one. Any other schedule runs once for a time that comes twice, at the first,
 * and once for the times that are skipped, as the clocks jump.
 */
export function nextDue(cron: string, timeZone: string, after: number): number | null {
  // Croner is given the zone's clock readings as if they were UTC, so the changes of offset are all decided here.
  const pattern = new Cron(cron, { utcOffset: 0 });
  const offsetAt = offsetsOf(timeZone);
  const isHourly = runsInEveryHour(cron);
  let from = after;
  let offset = offsetAt(from);
  for (;;) {
    const reading = pattern.nextRun(new Date(from + offset))?.getTime();
    if (reading === undefined) return null;
    const time = reading - offset;
    const change = firstChange(offsetAt, offset, from + 1, time);
    if (change === undefined) {
      if (isHourly || !isRepeat(offsetAt, time)) return time;
      from = time;
    } else {
      offset = offsetAt(change);
      if (!isHourly && reading < change + offset) return change;
      from = change - 1;
    }
  }
}

function runsInEveryHour(cron: string): boolean {
  const hours = new Cron(`0 ${cron.split(' ')[1]} * * *`, { utcOffset: 0 }).nextRuns(24, new Date(-SECOND_MS));
  return hours.every((hour) => hour.getTime() < DAY_MS);
}

type Offsets = (time: number) => number;

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
});

/** How far the zone's clocks are ahead of UTC at a time. */
function offsetsOf(timeZone: string): Offsets {
  const format = formats.memo(timeZone);
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND_MS;
  };
}

/** The first moment of the span with another offset. No zone changes its offset twice in a day. */
function firstChange(offsetAt: Offsets, offset: number, start: number, end: number): number | undefined {
  for (let same = start - 1; same < end; same += DAY_MS) {
    let other = Math.min(same + DAY_MS, end);
    if (offsetAt(other) === offset) continue;
    while (other - same > 1) {
      const middle = Math.floor((same + other) / 2);
      if (offsetAt(middle) === offset) same = middle;
      else other = middle;
    }
    return other;
  }
  return undefined;
}

/** Whether the clocks showed the same once before, and have been put back since. */
function isRepeat(offsetAt: Offsets, time: number): boolean {
  const earlier = offsetAt(time - DAY_MS);
  const putBack = earlier - offsetAt(time);
  return putBack > 0 && offsetAt(time - putBack) === earlier;
}
