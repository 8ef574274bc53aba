import { describe, expect, test } from 'vitest';
import { refuseUnappliedPasswords } from '../../src/sites/passwords.js';
import { filesOf, publish, review } from './support.js';

const LOCKED = '/*\n  Basic-Auth: ann:open-sesame\n';

describe('an app with a server', () => {
  test.each([
    ['_headers', LOCKED, ''],
    ['_headers', LOCKED, 'apps/api'],
    ['apps/_headers', LOCKED, 'apps/api'],
    ['api/public/_headers', LOCKED, 'api'],
    ['_headers.txt', `\uFEFF${LOCKED.replaceAll('\n', '\r\n')}`, ''],
    ['_headers', Buffer.from(`\uFEFF${LOCKED}`, 'utf16le'), ''],
    ['netlify.toml', '[[headers]]\nfor = "/*"\nvalues = { Basic-Auth = "ann:one" }', ''],
  ])('is refused for a password in %s (%#)', async (path, text, app) => {
    await expect(refuseUnappliedPasswords(await filesOf({ [path]: text }), [app])).rejects.toMatchObject({
      code: 'password_not_applied',
      message: expect.stringContaining(path),
    });
  });

  test("is not refused for comments, other headers, samples or a site's own password", async () => {
    const source = await filesOf({
      _headers: '/*\n  # Basic-Auth: ann:one\n  X-Basic-Auth: no',
      'test/fixtures/_headers': LOCKED,
      'web/public/_headers': LOCKED,
    });
    await expect(refuseUnappliedPasswords(source, [''], ['web'])).resolves.toBeUndefined();
  });
});

describe('a site', () => {
  const built = { 'index.html': 'home' };
  const as = (who) => ({ headers: { authorization: `Basic ${Buffer.from(who).toString('base64')}` } });
  const toml = '[[headers]]\nfor = "/*"\n[headers.values]\nBasic-Auth = "bob:twö ann:open-sesame"';

  test.each([
    ['at the top of a built project', { _headers: LOCKED }, { built }],
    ['that the build did not copy', { 'public/_headers': LOCKED }, { built }],
    ['above a site that has rules too', { _headers: LOCKED }, { built: { ...built, _headers: '/*\n  X-A: 1' } }],
    ['beside public/', { _headers: LOCKED, 'public/index.html': 'home' }, { root: 'public' }],
    ['above a service', { _headers: LOCKED }, { built, appFolder: 'web' }],
    ['for its mount', { _headers: LOCKED.replace('/*', '/admin/*') }, { built, appFolder: 'web', path: '/admin' }],
    ['in netlify.toml', { 'netlify.toml': toml }, { built }],
  ])('gets a password %s, which is stored hashed', async (_where, source, options) => {
    const { get, site } = await publish(source, options);
    for (const who of ['ann:wrong', 'ann:wrong', site.headers.split(' ').at(-1)]) {
      expect((await get('/', as(who))).status).toBe(401);
    }
    expect((await get('/')).status).toBe(401);
    for (const path of ['/', '/', '/index.html']) expect((await get(path, as('ann:open-sesame'))).text).toBe('home');
    expect(JSON.stringify(site)).not.toContain('sesame');
  });

  test("does not get the password of another service's paths", async () => {
    const source = { _headers: '/staff/*\n  Basic-Auth: ann:one', 'admin/public/_headers': LOCKED };
    const { get } = await publish(source, { built, appFolder: 'web', path: '/shop', otherPaths: ['/'] });
    expect((await get('/staff/')).status).toBe(200);
  });

  test('keeps a password under the prefix that it was built for', async () => {
    const files = { 'index.html': '<script src="/repo/a.js"></script>', 'a.js': '', 'staff.html': 'private' };
    const { get } = await publish({ ...files, _headers: '/repo/staff\n  Basic-Auth: ann:one' });
    for (const path of ['/staff', '/repo/staff', '/repo/staff.html']) expect((await get(path)).status).toBe(401);
  });

  test.each([
    [{ ...built, 'staff/_headers': LOCKED }],
    [{ ...built, '_headers.txt': LOCKED }],
    [{ ...built, _headers: Buffer.from(`\uFEFF${LOCKED}`, 'utf16le') }],
    [{ 'src/_headers': LOCKED }, { built }],
    [{ _headers: 'staff/*\n  Basic-Auth: ann:open-sesame' }, { built }],
    [
      {
        _headers:
          `${'/a\n  X-A: 1\n'.repeat(4000)}/b\n  X-B: ${'b'.repeat(8000)}\n`.replaceAll('1', '1234567') + LOCKED,
      },
      { built },
    ],
    [{ 'netlify.toml': `${toml} oops` }, { built }],
    [{ 'netlify.toml': toml.replace('for', 'path') }, { built }],
    [{ 'netlify.toml': toml.replaceAll('[headers', '[context.production.headers') }, { built }],
  ])('is refused where a password would be lost (%#)', async (source, options) => {
    const error = await review(source, options).catch((thrown) => thrown);
    expect(error.message).toMatch(/Basic-Auth password/);
    expect(error.message).not.toContain('sesame');
  });
});
