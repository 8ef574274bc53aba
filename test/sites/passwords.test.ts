import { describe, expect, test } from 'vitest';
import { refuseUnappliedPasswords } from '../../src/sites/passwords.js';
import { filesOf } from './support.js';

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
