import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextDue } from '../../src/runs/due-times.js';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

function times(cron, zone, after, count) {
  let time = Date.parse(after);
  return Array.from({ length: count }, () => {
    time = nextDue(cron, zone, time);
    return new Date(time).toISOString().slice(0, 16);
  });
}

test.each([
  [
    'a skipped time runs as the clocks jump',
    '30 2 * * *',
    '2027-03-27T12:00Z',
    ['2027-03-28T01:00', '2027-03-29T00:30'],
  ],
  ['several skipped times run once', '*/20 2,3 * * *', '2027-03-28T00:00Z', ['2027-03-28T01:00', '2027-03-28T01:20']],
  ['a repeated time runs once', '30 2 * * *', '2027-10-30T12:00Z', ['2027-10-31T00:30', '2027-11-01T01:30']],
  ['even if asked in its second hour', '30 2 * * *', '2027-10-31T01:10Z', ['2027-11-01T01:30']],
  ['an hourly one runs in both', '30 * * * *', '2027-10-31T00:00Z', ['2027-10-31T00:30', '2027-10-31T01:30']],
  ['and makes up no skipped hour', '30 0-23 * * *', '2027-03-28T00:00Z', ['2027-03-28T00:30', '2027-03-28T01:30']],
  ['a leap day is years away', '0 0 29 2 *', '2028-03-01T00:00Z', ['2032-02-28T23:00']],
  ['day and weekday are alternatives', '0 9 13 * FRI', '2027-01-09T00:00Z', ['2027-01-13T08:00', '2027-01-15T08:00']],
])('in Berlin, %s', (_title, cron, after, expected) => {
  expect(times(cron, 'Europe/Berlin', after, expected.length)).toEqual(expected);
});

/** Changes by an hour, by half an hour, by two, at midnight and by a whole day, and two zones with none. */
const CHANGES = [
  ['America/New_York', '2027-03-14T07:00Z'],
  ['America/New_York', '2027-11-07T06:00Z'],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
  ['Antarctica/Troll', '2027-03-28T01:00Z'],
  ['Antarctica/Troll', '2027-10-31T01:00Z'],
  ['America/Santiago', '2024-04-07T03:00Z'],
  ['America/Santiago', '2024-09-08T04:00Z'],
  ['Pacific/Apia', '2011-12-30T10:00Z'],
  ['Asia/Kathmandu', '2027-01-01T00:00Z'],
  ['UTC', '2027-01-01T00:00Z'],
];

/** What the zone's clocks show at each minute of the two days around a moment. */
function clockAround(timeZone, moment) {
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  return Array.from({ length: 2880 }, (_, index) => {
    const time = Date.parse(moment) - DAY + index * MINUTE;
    return { time, shown: Date.parse(`${format.format(time)}Z`) };
  });
}

test.each(CHANGES)(
  'in %s around %s, due times are those of a daemon that looks at the clock each minute',
  (zone, moment) => {
    const clock = clockAround(zone, moment);
    const some = (max) => fc.uniqueArray(fc.integer({ min: 0, max }), { minLength: 1, maxLength: 3 });
    const hoursOf = fc.oneof(fc.constant(undefined), some(3), some(23));
    fc.assert(
      fc.property(
        some(59),
        hoursOf,
        fc.integer({ min: -3 * 3_600_000, max: 3 * 3_600_000 }),
        (minutes, hours, shift) => {
          const matches = (shown) =>
            minutes.includes(new Date(shown).getUTCMinutes()) &&
            (hours?.includes(new Date(shown).getUTCHours()) ?? true);
          let reached = clock[0].shown;
          const expected = clock.slice(1).flatMap(({ time, shown }) => {
            let due = !hours && matches(shown);
            for (; hours && reached < shown; reached += MINUTE) due ||= matches(reached + MINUTE);
            return due ? [time] : [];
          });

          const cron = `${minutes} ${hours ?? '*'} * * *`;
          const found = [];
          for (
            let time = nextDue(cron, zone, clock[0].time);
            time <= clock.at(-1).time;
            time = nextDue(cron, zone, time)
          )
            found.push(time);
          expect(found).toEqual(expected);
          const after = Date.parse(moment) + shift;
          const next = expected.find((time) => time > after);
          if (next) expect(nextDue(cron, zone, after)).toBe(next);
        },
      ),
      { seed: 1, numRuns: 25 },
    );
  },
);
