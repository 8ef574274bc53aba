import { emails } from './emails.js';
import { neverBackwards } from './never-backwards.js';
import { neverDown } from './never-down.js';
import { neverLost } from './never-lost.js';
import { neverStuck } from './never-stuck.js';
import { once } from './once.js';
import { timelineOf } from './timeline.js';
import { truth } from './truth.js';

const PROMISES = {
  Once: once,
  'The truth': truth,
  'Never stuck': neverStuck,
  'Never backwards': neverBackwards,
  'Never lost': neverLost,
  'Never down': neverDown,
  'No false email': emails,
};

/** Reads a history against every rule, giving for each how much it looked at, what it excused and what was broken. */
export function check(history) {
  const timeline = timelineOf(history);
  return Object.entries(PROMISES).flatMap(([promise, rules]) =>
    Object.entries(rules).map(([rule, judge]) => {
      const verdicts = [...judge(timeline)];
      const all = (field) => verdicts.flatMap((verdict) => verdict[field] ?? []);
      return { promise, rule, checked: verdicts.length, excuses: all('excused'), violations: all('violation') };
    }),
  );
}

export const isBroken = (results) => results.some(({ violations }) => violations.length > 0);
