import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseProcfile } from '../../src/plan/formats/procfile.js';
import { settingsJsonSchema, settingsSchema } from '../../src/plan/settings.js';
import { folder } from '../support/folders.js';
import { detected } from './sources.js';

const seeded = { seed: 20, numRuns: 150 };

test('shiponce.schema.json is current (update it with `vitest run settings -u`)', async () => {
  await expect(settingsJsonSchema()).toMatchFileSnapshot('../../shiponce.schema.json');
});

test.each([
  [{ outputs: 'dist' }, /unknown setting "outputs" \(there are root, /],
  [{ root: 'a/../../b' }, /root: must not leave/],
  [{ output: '..\\b' }, /output: must not leave/],
  [{ output: 'C:\\site' }, /output: must be a relative path/],
  [{ port: '3000' }, /port: .*number/],
  [{ healthPath: 'up' }, /healthPath: must be a URL path/],
  [{ volume: '.' }, /volume: must name a folder of its own/],
  [{ volume: '/../..' }, /volume: must name a folder of its own/],
  [{ start: 'x', output: 'y' }, /not both/],
  [{ volume: 'data', replicas: 2 }, /cannot have "replicas"/],
  ['{ // a comment\n}', /shiponce.json is not valid: .*position 2/],
  ['{\0}\0', /Save it as UTF-8/],
  [`{}${' '.repeat(300_000)}`, /larger than 256 KB/],
])('bad settings %# are refused with the reason', async (settings, message) => {
  await expect(detected({ 'index.html': '', 'shiponce.json': settings })).rejects.toMatchObject({
    code: 'invalid_settings',
    message: expect.stringMatching(message),
  });
});

test('an accepted path never leaves the source', () => {
  const paths = fc.array(fc.constantFrom('..', '.', '/', '\\', 'a', ' ', 'C:')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(paths, (root) => {
      const { data } = settingsSchema.safeParse({ root });
      if (data?.root) for (const part of data.root.split('/')) expect(['', '.', '..']).not.toContain(part);
    }),
    { ...seeded, numRuns: 1000 },
  );
});

test('any settings and package.json give a plan or a clear error', async () => {
  const blobs = folder();
  const word = fc.oneof(
    fc.constantFrom('', '.', '/', 'a', 'a/*', '!', 'file:a', 'vite', 'npm start', 'constructor'),
    fc.string(),
  );
  const texts = fc.dictionary(fc.constantFrom('start', 'build', 'prestart', 'vite', 'express', 'next', 'a'), word);
  const value = fc.oneof(
    { weight: 4, arbitrary: word },
    { weight: 4, arbitrary: texts },
    fc.array(word),
    fc.jsonValue(),
  );
  const object = (keys) => fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2 });
  const settings = fc.oneof(
    fc.constant({}),
    object(['root', 'start', 'output', 'build', 'install', 'volume', 'dockerfile']),
  );
  const json = object(['scripts', 'dependencies', 'workspaces', 'main', 'bin', 'packageManager', 'config', 'engines']);
  await fc.assert(
    fc.asyncProperty(settings, json, texts, async (settings, json, scripts) => {
      const files = {
        'shiponce.json': settings,
        'package.json': { scripts, ...json },
        'a/b/package.json': {},
        'index.html': '',
      };
      await detected(files, blobs).then(
        ({ notes }) => expect(notes).not.toEqual([]),
        (error) => expect(error.name, error.stack).toBe('ShiponceError'),
      );
    }),
    seeded,
  );
});

test('a Procfile reads the same with any line ending and spacing', () => {
  const command = fc.stringMatching(/^[!-~]([ -~]*[!-~])?$/);
  fc.assert(
    fc.property(command, fc.constantFrom('\n', '\r\n', '\r'), fc.constantFrom('', ' ', '\t '), (web, end, gap) => {
      const text = ['# web: old', '', `web:${gap}${web}${gap}`, 'release: true'].join(end);
      expect(Object.fromEntries(parseProcfile(text))).toEqual({ web, release: 'true' });
    }),
    seeded,
  );
});
