// Installs and builds whatever is missing or stale, so that every npm script works on a fresh clone.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newestIn = (folder) =>
  Math.max(...readdirSync(folder, { recursive: true }).map((path) => changedAt(join(folder, path))));
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  console.error('Installing dependencies. This takes a minute or two, once.');
  run('npm ci --include=dev');
}
const builtAt = Math.min(...['dist/cli/main.js', 'dist/index.d.ts', 'dist/web/index.html'].map(changedAt));
if (builtAt < Math.max(...['src', 'web', 'examples/hello'].map(newestIn))) run('npm run build');
