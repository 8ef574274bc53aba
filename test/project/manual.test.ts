import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { configSchema, variableOf } from '../../src/config/config.js';

const docs = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...docs].map((path) => ({
  path,
  text: readFileSync(path, 'utf8'),
}));
const anchorsOf = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads somewhere', () => {
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${path}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(docs.filter((path) => !pages[0].text.includes(`(${path})`))).toEqual([]);
});

test('every variable that a page names exists', () => {
  const known = [...Object.keys(configSchema.shape).map(variableOf), 'SHIPONCE_URL', 'SHIPONCE_TOKEN'];
  const unknown = pages.flatMap(({ path, text }) =>
    (text.match(/\bSHIPONCE_(?!TEST_)[A-Z0-9_]*[A-Z0-9]\b/g) ?? [])
      .filter((name) => !known.includes(name))
      .map((name) => `${path}: ${name}`),
  );
  expect(unknown).toEqual([]);
});
