import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from './folders.js';

/** A site whose build prints "at the gate", waits for `open()`, then prints "past the gate" and ends. */
export function gatedSite(page, { fails = false } = {}) {
  const gate = join(folder(), 'open');
  const files = {
    'package.json': JSON.stringify({ name: 'site', private: true, scripts: { build: 'node build.cjs' } }),
    'build.cjs': `
      const fs = require('node:fs');
      console.log('at the gate');
      const timer = setInterval(() => {
        if (!fs.existsSync(${JSON.stringify(join(gate, '..'))})) process.exit(2);
        if (!fs.existsSync(${JSON.stringify(gate)})) return;
        clearInterval(timer);
        console.log('past the gate');
        if (${fails}) throw new Error('the page is broken');
        fs.mkdirSync('dist');
        fs.writeFileSync('dist/index.html', ${JSON.stringify(page)});
      }, 20);`,
  };
  return { files, open: () => writeFileSync(gate, '') };
}
