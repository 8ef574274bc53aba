import { week } from './moon.js';

for (const { date, phase, lit } of week()) console.log(`${date.slice(0, 10)}  ${phase}, ${Math.round(lit * 100)}% lit`);
