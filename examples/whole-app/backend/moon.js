const DAY = 86_400_000;
const CYCLE = 29.530588853 * DAY;
const A_NEW_MOON = Date.UTC(2000, 0, 6, 18, 14);
const PHASES = [
  'New moon',
  'Waxing crescent',
  'First quarter',
  'Waxing gibbous',
  'Full moon',
  'Waning gibbous',
  'Last quarter',
  'Waning crescent',
];

/** The moon at a time, by its mean cycle. `age` runs from 0 at one new moon to 1 at the next. */
export function moonAt(time) {
  const age = ((time - A_NEW_MOON) / CYCLE) % 1;
  const lit = (1 - Math.cos(2 * Math.PI * age)) / 2;
  return { date: new Date(time).toISOString(), age, lit, phase: PHASES[Math.round(age * 8) % 8] };
}

export const week = () => Array.from({ length: 7 }, (_, day) => moonAt(Date.now() + day * DAY));
