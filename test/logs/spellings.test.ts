import { execFileSync } from 'node:child_process';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogFilter } from '../../src/logs/filter.js';

/** No printer writes a Q of its own, so one in the output is a piece of the secret. */
const awkward = fc.constantFrom(
  ...'\'"`\\ \t\b\f\x01\x7f\x85\xa0\xe9\u200b\u2028密🔑\u{e0001}%+/&=?#@:;~*!()$',
  '${',
  '%41',
  '\\n',
  'QQQQ\nQQQQ',
  'QQQQ\r\nQQQQ',
);
const secrets = fc
  .array(fc.oneof(awkward, fc.constant('Q')), { maxLength: 90, size: 'max' })
  .map((inner) => `QQQQ${inner.join('')}QQQQ`);

const withPassword = (password) => Object.assign(new URL('postgres://app@db/app'), { password });

/** Ways in which an env value holds a secret that the program then takes out. */
const HOLDERS = [
  (secret) => secret,
  (secret) => JSON.stringify({ type: 'account', keys: [{ private: secret }] }, null, 2),
  (secret) => `postgres://app:${encodeURIComponent(secret)}@db/app`,
  (secret) => `mongodb://app:${encodeURIComponent(secret)}@one:1,two:2/app`,
  (secret) => `https://example.com/?${new URLSearchParams({ page: '1', api_key: secret })}`,
  (secret) => JSON.stringify({ url: `redis://:${encodeURIComponent(secret)}@cache` }),
];

function expectMasked(secret, printed) {
  for (const hold of HOLDERS) {
    const filter = new LogFilter({ VALUE: hold(secret) });
    for (const text of [...printed, hold(secret), inspect(hold(secret))])
      expect(filter.write(`${text}\n`), text).not.toContain('Q');
  }
}

test('no spelling by Node, JSON or a URL shows a secret, whatever value holds it', () => {
  fc.assert(
    fc.property(secrets, (PW) =>
      expectMasked(PW, [
        PW,
        inspect({ PW }),
        inspect({ body: JSON.stringify({ PW }) }),
        JSON.stringify({ line: JSON.stringify({ PW }) }),
        encodeURIComponent(PW),
        encodeURI(PW),
        String(new URLSearchParams({ PW })),
        inspect(withPassword(PW)),
      ]),
    ),
    { seed: 5, numRuns: 100 },
  );
});

test('no spelling by Python shows a secret', () => {
  const samples = fc.sample(secrets, { seed: 6, numRuns: 60 });
  const script = `
import json, sys
from urllib.parse import quote, urlencode
print(json.dumps([
  [str({'PW': s}), ascii(s), str(s.encode()), json.dumps(s), json.dumps(s, ensure_ascii=False), repr(json.dumps(s)),
   json.dumps(repr(s)), quote(s), quote(s, safe=''), urlencode({'pw': s})]
  for s in json.load(sys.stdin.buffer)]))`;
  const printed = JSON.parse(
    execFileSync('python3', ['-c', script], { input: JSON.stringify(samples), encoding: 'utf8' }),
  );
  expect(printed).toHaveLength(samples.length);
  for (const [index, secret] of samples.entries()) expectMasked(secret, printed[index]);
});

test.each([
  ['Server=db;User Id=app;Password=hunter two;', 'hunter two'],
  ["host=db password='hunter2' dbname=app", 'hunter2'],
  ['Bearer abcdefgh12345678', 'abcdefgh12345678'],
  ['https://hooks.example.com/services/T1/abcdefgh12345678', 'abcdefgh12345678'],
  ['https://app:hunter2@example.com', btoa('app:hunter2')],
  ['{"pin":12345678}', '12345678'],
  ['a\\b\\c', 'a\\\\b\\\\c'],
])('of %s, %s is masked', (VALUE, part) => {
  expect(new LogFilter({ VALUE }).clean(`got ${part}.`)).toBe('got [masked].');
});

test('the parts of a URL that are no secret stay readable', () => {
  const line = 'cannot require shop at db.example.com:5432 as owner, in C:\\shop';
  expect(new LogFilter({ DB: 'postgres://owner:hunter2@db.example.com:5432/shop?sslmode=require' }).clean(line)).toBe(
    line,
  );
});

test('secrets that overlap are both masked, and a long one wherever an endless line is broken', () => {
  expect(new LogFilter({ A: 'abcdef', B: 'defghi' }).clean('abcdefghi')).toBe('[masked]');
  const KEY = Array.from({ length: 9000 }, (_, n) => `Q${n}`).join('');
  const filter = new LogFilter({ KEY });
  const output = `<${KEY}>`.match(/.{1,777}/g).map((piece) => filter.write(piece));
  expect((output.join('') + filter.end()).replaceAll('\n', '')).toBe('<[masked]>');
});

test('JSON of any depth is taken apart', () => {
  const VALUE = `${'['.repeat(30_000)}"hunter2"${']'.repeat(30_000)}`;
  expect(new LogFilter({ VALUE }).clean('hunter2')).toBe('[masked]');
});
