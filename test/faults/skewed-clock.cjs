// A preload that sets a process's wall clock off by the milliseconds in a file, and follows that file as it changes.
const { readFileSync } = require('node:fs');

const TrueDate = Date;
let offset = 0;
const now = () => TrueDate.now() + offset;

function follow() {
  offset = Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8'));
}

if (process.env.CLOCK_OFFSET_FILE) {
  follow();
  setInterval(follow, 100).unref();
  globalThis.Date = new Proxy(TrueDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    get: (target, key) => (key === 'now' ? now : target[key]),
  });
}
