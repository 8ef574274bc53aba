import { execaSync } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameOf } from '../../src/clients/cli/folder-project.js';
import { startDisplay } from '../../src/clients/cli/progress.js';
import { count, duration, size } from '../../src/clients/cli/values.js';
import { projectNameSchema } from '../../src/contract/names.js';
import { shellWord } from '../../src/files/shell-word.js';
import { plain } from '../../src/logs/plain-text.js';

const seeded = { seed: 1, numRuns: 300 };
const anyText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 150, size: 'max' }),
  fc.string({ unit: 'binary-ascii' }),
);

test('any folder gives a valid project name that is no preview', () => {
  const valid = (name) => expect(projectNameSchema.parse(nameOf(`/apps/${name}`))).not.toContain('~');
  const folderName = anyText.filter((name) => !/(^|\/)\.{1,2}\/*$/.test(name));
  fc.assert(
    fc.property(folderName, (name) => void valid(name)),
    seeded,
  );
});

test.each([
  ['/apps/shop/dist', 'shop'],
  ['/apps/shop/.output/public', 'shop'],
  ['/apps/shop/dist/shop/browser', 'shop'],
  ['/apps/browser', 'browser'],
  ['/apps/Cafe\u0301', 'Café'],
  ['/dist', 'dist'],
])('%s is named %s', (folder, name) => {
  expect(nameOf(folder)).toBe(name);
});

test('amounts are read with their unit, and anything else is refused', () => {
  expect([duration('90'), duration('1.5h'), size('2GB'), count('7')]).toEqual([90, 5400, 2e9, 7]);
  const nearly = fc.oneof(anyText, fc.stringMatching(/^-?\d{0,3}\.?\d? ?(s|d|mb|e9|constructor)?$/));
  const property = fc.property(nearly, fc.constantFrom(duration, size, count), (text, parse) => {
    try {
      return Number.isFinite(parse(text)) && parse(text) > 0;
    } catch (error) {
      return error.message.startsWith('Give ');
    }
  });
  fc.assert(property, seeded);
});

test("other people's text cannot drive the terminal", () => {
  expect(plain('\x1b[31mred\x1b[0m \x1b]0;title\x07a\rb\0')).toBe('red a\nb');
  fc.assert(
    fc.property(anyText, (text) => !/[^\P{Cc}\n\t]/u.test(plain(text))),
    seeded,
  );
});

test('a name in a suggested command reaches the program as it was', () => {
  const names = ['shop', 'My Café App', "it's $HOME", '`echo x`; y', '~', '*'];
  const { stdout } = execaSync('sh', ['-c', `printf '%s\\n' ${names.map(shellWord).join(' ')}`]);
  expect(stdout.split('\n')).toEqual(names);
});

test('on a terminal, finished stages and the log stay, and the spinner goes', () => {
  let written = '';
  const write = (text) => {
    written += text;
  };
  const display = startDisplay({ isTTY: true, columns: 80, hasColors: () => false, write }, { TERM: 'xterm' });
  display.stage('Building');
  display.log('compiled\n');
  display.stage('Releasing');
  display.stop(false);

  const screen = written.split('\n').map((line) => line.split('\r\x1b[2K').at(-1));
  expect(screen).toEqual(['  compiled', expect.stringMatching(/^✓ Building [\d.]+ s$/), '']);
});

test('an endless build log is cut short, and keeps its end', () => {
  let written = '';
  const write = (text) => {
    written += text;
  };
  const display = startDisplay({ isTTY: false, write }, {});
  for (let i = 0; i < 100; i++) display.log('0123456789\n'.repeat(10_000));
  display.log('the cause\n');
  display.stop(false);

  expect(written.length).toBeLessThan(2_000_000);
  expect(written.slice(-20)).toMatch(/the cause\n$/);
});
