import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shellWord } from '../../src/files/shell-word.js';
import { inForeground } from '../../src/plan/languages/node/foreground.js';

const packageWith = (scripts = {}) => ({ folder: '', json: { scripts }, needs: new Map() });

function run(script) {
  const { stdout, status, pid } = spawnSync('sh', ['-c', script], { encoding: 'utf8' });
  return { stdout: stdout.replace(String(pid), 'the shell itself'), status };
}

test.each([
  ["sh -c 'echo $$'"],
  ["true && A='x; y' B=2 sh -c 'echo $$' 2>&1"],
  ['npm start'],
  ['true; A=1 yarn serve'],
])('%s puts the app in the place of the shell', (command) => {
  const pkg = packageWith({ start: 'true && npm run serve', preserve: 'cd /', serve: "sh -c 'echo $$'" });
  expect(run(inForeground(command, pkg)).stdout).toBe('the shell itself\n');
});

test('a failed hook keeps the app from starting, and a script that runs itself ends', () => {
  expect(run(inForeground('npm start', packageWith({ prestart: 'exit 3', start: 'echo no' })))).toEqual({
    stdout: '',
    status: 3,
  });
  expect(inForeground('npm start', packageWith({ start: 'npm start' }))).toContain('exec npm start');
});

test('a rewritten command does what it did', () => {
  const command = fc.constantFrom(
    ...[
      'echo a',
      'false',
      'printenv A',
      'echo "b && c"',
      "echo 'd; e'",
      'echo $A',
      'A=1',
      'A=2 printenv A',
      'A=3 echo $A',
    ],
    ...[
      'A="x y" B=$A printenv A',
      'cd /',
      'export A=4',
      'echo $(echo f; echo g)',
      'echo h\\;i',
      'exit 2',
      'echo j # k',
      '! true',
    ],
    ...['if true; then echo l; fi', 'for x in 1 2; do echo $x; done', 'echo m >&2', 'umask 022', 'A=$(false) echo n'],
  );
  const joined = fc.array(fc.tuple(fc.constantFrom(' && ', '; ', ' || ', '&&', '\n'), command), { maxLength: 3 });
  fc.assert(
    fc.property(command, joined, (first, rest) => {
      const script = first + rest.flat().join('');
      expect(run(inForeground(script, packageWith()))).toEqual(run(script));
    }),
    { seed: 20, numRuns: 200 },
  );
});

test('a quoted word stays one word', () => {
  fc.assert(
    fc.property(fc.string(), (word) => {
      expect(run(`printf %s ${shellWord(word)}`).stdout).toBe(word);
    }),
    { seed: 20, numRuns: 50 },
  );
});
