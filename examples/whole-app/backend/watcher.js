import { moonAt } from './moon.js';

let last;
function look() {
  const { phase } = moonAt(Date.now());
  if (phase !== last) console.log(`The phase is now: ${phase}`);
  last = phase;
}

look();
const timer = setInterval(look, 60_000);
process.once('SIGTERM', () => clearInterval(timer));
