import { join } from 'node:path';
import { expect, it } from 'vitest';
import { walk } from '../../src/clients/folder/walk.js';
import { selectFiles } from '../../src/clients/sdk/upload.js';
import { folder } from '../support/folders.js';

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));
const ordinary = (paths) => paths.filter((path) => !path.endsWith('ignore')).sort();
const walked = async (directory) => ordinary((await walk(directory)).files);

it.each([
  [
    'secrets, history, packages and junk',
    {},
    ['.well-known/a', '.npmrc'],
    ['.env', 'a/.env.local', '.git/HEAD', 'a/node_modules/b', '.DS_Store', 'a/._b'],
  ],
  ['CRLF and a BOM', { '.gitignore': '\ufeff*.log\r\nbuild/\r\n' }, ['a/build'], ['a.log', 'build/a']],
  ['case', { '.gitignore': 'Secret.txt' }, ['secret.txt'], ['Secret.txt']],
  ['names typed on macOS', { '.gitignore': 'caf\u00e9' }, [], ['cafe\u0301/a']],
  ['odd names', { '.gitignore': 'a' }, ['...', '__proto__/constructor'], ['__proto__/a']],
  [
    'nested files',
    { '.gitignore': '*.log', 'a/.gitignore': '!keep.log\n/own' },
    ['a/keep.log', 'a/b/own', 'own'],
    ['a/own', 'a/b.log', 'keep.log'],
  ],
  [
    'a folder let back in',
    { '.gitignore': 'out/\n*.map', '[a]/.gitignore': '!out/' },
    ['[a]/out/b/c'],
    ['out/c', '[a]/out/c.map'],
  ],
  ['.shiponceignore', { '.gitignore': 'dist', '.shiponceignore': '!dist\ndrafts' }, ['dist/a'], ['drafts/a']],
  [
    'an env file asked for by name',
    { '.shiponceignore': '!.env.production', '.gitignore': '.env*\n!.env' },
    ['.env.production'],
    ['.env'],
  ],
  [
    'an allow-list',
    { '.shiponceignore': '*\n!*/\n!src/**' },
    ['src/a'],
    ['b', 'src/.env', 'src/node_modules/a', '.git/a'],
  ],
])('the CLI and the browser agree on %s', async (_name, rules, kept, leftOut) => {
  const files = { ...empty('index.html', ...kept, ...leftOut), ...rules };
  const others = (paths) => ordinary(paths).filter((path) => path !== 'index.html');
  expect(others(await walked(folder(files)))).toEqual(kept.toSorted());
  const picked = Object.entries(files).map(([path, text]) => ({ path: `My Site/${path}`, file: new Blob([text]) }));
  expect(others((await selectFiles(picked)).files.map(({ path }) => path))).toEqual(kept.toSorted());
});

it('says that .env was left out and how to import it, also where git ignores it', async () => {
  const { notes } = await walk(folder({ '.gitignore': '.env', ...empty('.env', '.env.example', 'my app/.env') }));
  expect(notes).toEqual([
    expect.stringMatching(/^\.env was left out.*shiponce env import \.env$/),
    expect.stringContaining("shiponce env import 'my app/.env'"),
  ]);
});

it('reads an ignore file that Windows PowerShell wrote', async () => {
  const rules = Buffer.from('\ufeffsecret\r\n', 'utf16le');
  expect(await walked(folder({ '.gitignore': rules, ...empty('secret', 'public') }))).toEqual(['public']);
});

it("applies a repository's rules to an app in it, but not to build output", async () => {
  const repository = folder({
    '.gitignore': 'dist\n*.pem\n/public/bundle.js',
    ...empty(
      '.git/HEAD',
      'dist/package.json',
      'dist/a.pem',
      'public/bundle.js',
      'apps/web/package.json',
      'apps/web/a.pem',
    ),
  });
  expect(await walked(join(repository, 'dist'))).toEqual(['a.pem', 'package.json']);
  expect(await walked(join(repository, 'public'))).toEqual(['bundle.js']);
  expect(await walked(join(repository, 'apps/web'))).toEqual(['package.json']);
});
