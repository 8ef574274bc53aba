import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import type { Row } from './measure.js';

const all = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && !['run.ts', 'measure.ts'].includes(file))
  .map((file) => file.slice(0, -3));
const topics = process.argv.length > 2 ? process.argv.slice(2) : all;

const figure = (value: number, unit: string) => `${Number(value.toPrecision(3)).toLocaleString('en')} ${unit}`;

function line({ work, unit, ours, peer, goal }: Row): string {
  const measured = peer ? ours / peer.value : ours;
  const bound = (value: number) => (peer ? `${value}x` : figure(value, unit));
  const met = goal && ('atLeast' in goal ? measured >= goal.atLeast : measured <= goal.atMost);
  const wanted = goal && ('atLeast' in goal ? `at least ${bound(goal.atLeast)}` : `at most ${bound(goal.atMost)}`);
  const cells = [
    work,
    figure(ours, unit),
    peer ? `${peer.name}: ${figure(peer.value, unit)}` : '',
    peer ? `${measured.toFixed(2)}x` : '',
    goal ? `${wanted}: ${met ? 'met' : '**short**'}` : '',
  ];
  return `| ${cells.join(' | ')} |`;
}

console.log(`Node ${process.version}, ${cpus().length} cores, ${process.platform} ${process.arch}\n`);
console.log('| work | Shiponce | peer | ratio | goal |\n|---|---|---|---|---|');
for (const topic of topics) {
  try {
    if (!all.includes(topic)) throw new Error(`The topics are ${all.join(', ')}.`);
    for (const row of await (await import(`./${topic}.js`)).default()) console.log(line(row));
  } catch (error) {
    console.error(`${topic} was not measured:`, error);
    process.exitCode = 1;
  }
}
