import fc from 'fast-check';
import { expect, test } from 'vitest';
import { domainName, refuseOwnDomain } from '../../src/domains/names.js';

test.each([
  ['WWW.Example.COM', 'www.example.com'],
  [' example.com. ', 'example.com'],
  ['Bücher.example', 'xn--bcher-kva.example'],
  ['bu\u0308cher.example', 'xn--bcher-kva.example'],
  ['XN--BCHER-KVA.example', 'xn--bcher-kva.example'],
  ['例え。テスト', 'xn--r8jz45g.xn--zckzah'],
  ['3.example', '3.example'],
])('%j is spelt %s', (input, name) => {
  expect(domainName(input)).toBe(name);
});

test.each([
  '',
  'example',
  'https://example.com',
  'example.com/path',
  'example.com:443',
  'user@example.com',
  '*.example.com',
  '＊.example.com',
  'a..example',
  '-a.example',
  'a_b.example',
  'a b.example',
  'exam\nple.com',
  '%65xample.com',
  '127.0.0.1',
  '0x7f.1',
  '[::1]',
  `${'a'.repeat(64)}.example`,
  `${'abcdefghi.'.repeat(24)}example`,
])('%j is refused', (input) => {
  expect(() => domainName(input)).toThrow(expect.objectContaining({ code: 'invalid_domain' }));
});

test("the server's own names are refused in any spelling, and their look-alikes are not", () => {
  const check = (name) => refuseOwnDomain({ domain: 'apps.test', apiDomain: 'console.test' }, domainName(name));
  for (const name of [
    'apps.test',
    'Shop.APPS.test.',
    'a.b.ａｐｐｓ。test',
    'console.test',
    'x.console.test',
    'a.localhost',
  ]) {
    expect(() => check(name), name).toThrow('belongs to this server');
  }
  for (const name of ['myapps.test', 'apps.test.example']) expect(() => check(name), name).not.toThrow();
});

test('any text is refused, or gives a settled name that a URL reads back unchanged', () => {
  const piece = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom('a', 'Z', '0', '.', '.com', 'é', 'ß', '。', '-', 'xn--', '\u00ad') },
    fc.string({ unit: 'binary', maxLength: 1 }),
    fc.string({ unit: 'binary-ascii', maxLength: 1 }),
  );
  let accepted = 0;
  fc.assert(
    fc.property(fc.string({ unit: piece }), (input) => {
      let name = '';
      try {
        name = domainName(input);
      } catch (error) {
        expect(error.code).toBe('invalid_domain');
        return;
      }
      accepted++;
      expect(name).toMatch(/^[a-z0-9-]+(\.[a-z0-9-]+)+$/);
      expect(domainName(name)).toBe(name);
      expect(new URL(`https://${name}/`).host).toBe(name);
    }),
    { seed: 5, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(100);
});
