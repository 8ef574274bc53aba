import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseProcfile } from '../../src/plan/formats/procfile.js';
import { settingsJsonSchema, settingsSchema } from '../../src/plan/settings.js';
import { folder } from '../support/folders.js';
import { detected, planned } from './sources.js';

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
  [{ volume: ['data', '..'] }, /must name a folder of its own/],
  [{ volume: ['data', 'data/a'] }, /need not name data\/a, as it names data/],
  [{ volume: 'data', replicas: 2 }, /cannot have "replicas"/],
  [{ services: {} }, /at least one service/],
  [{ services: Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`s${n}`, {}])) }, /at most 20 services/],
  [{ services: { My_API: {} } }, /services.My_API: a name is up to 30 lowercase/],
  [{ services: { localhost: {} } }, /is not "localhost"/],
  ['{ "services": { "__proto__": {}, "web": {} } }', /cannot name anything/],
  [{ services: { a: { cron: '' } } }, /services.a: unknown setting "cron"/],
  [{ services: { a: {} }, start: 'x' }, /"start" cannot stand beside "services"/],
  [{ services: { a: {}, b: {} } }, /a and b both answer \/\. Give one/],
  [{ services: { a: { morePaths: ['/x/'] }, b: { path: '/x' } } }, /a and b both answer \/x\./],
  [{ services: { a: {}, b: { type: 'worker' } } }, /b is a worker, .*"start"/],
  [{ services: { a: {}, b: { schedule: '0 7 * * *' } } }, /b is a schedule, .*"start"/],
  [{ services: { a: { root: 'gone' } } }, /"root" is gone/],
  [{ path: '/api/*' }, /path: must be whole segments/],
  [{ path: 'api' }, /path: must be whole segments/],
  [{ path: '/a/..' }, /path: must not hold/],
  [{ stripPath: true }, /"stripPath" needs a "path"/],
  [{ type: 'worker', path: '/a' }, /only a web service can have "path"/],
  ...['* * * * * *', '@daily', '61 * * * *', '0 0 30 2 *', '2030-01-01T00:00:00'].map((schedule) => [
    { schedule },
    /schedule: must be five cron fields/,
  ]),
  [{ schedule: '0 7 * * *', timeZone: 'Mars/Base' }, /timeZone: must name a time zone/],
  [{ schedule: '0 7 * * *', type: 'private' }, /cannot be of type "private"/],
  [{ timeZone: 'UTC' }, /"timeZone" needs a "schedule"/],
  [{ image: 'a b' }, /image: must name an image/],
  [{ image: 'redis', build: 'x' }, /cannot have "build"/],
  [{ database: true }, /database: must be "postgres" or false/],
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
      await planned(files, { blobs }).then(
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
