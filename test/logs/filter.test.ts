import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogFilter } from '../../src/logs/filter.js';

function filtered(env, pieces) {
  const filter = new LogFilter(env);
  return pieces.map((piece) => filter.write(piece)).join('') + filter.end();
}

function cut(text, places) {
  const at = [0, ...places.map((place) => place % text.length).sort((a, b) => a - b), text.length];
  return at.slice(1).map((end, index) => text.slice(at[index], end));
}

test('a secret never shows, wherever the writes are cut and however long its line is', () => {
  const secret = fc.stringMatching(/^sk_[A-Za-z0-9$.*+?()]{6,40}$/);
  fc.assert(
    fc.property(secret, fc.constantFrom(0, 16_370, 16_400, 50_000), fc.array(fc.nat(60)), (value, padding, places) => {
      const pieces = ['-'.repeat(padding), ...cut(`key=${value} and \x1b[1m${value}\x1b[0m`, places)];
      const output = filtered({ KEY: value }, pieces).replaceAll('\n', '');
      expect(output).not.toContain('sk_');
      expect(output.match(/\[masked\]/g)).toHaveLength(2);
    }),
    { seed: 3, numRuns: 200 },
  );
});

test('any output becomes well-formed lines with no control characters', () => {
  const character = fc.oneof(
    fc.constantFrom('\0', '\r', '\n', '\x1b', '[', 'm', '\ud83d', '\x9b'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  );
  fc.assert(
    fc.property(fc.array(fc.string({ unit: character })), (pieces) => {
      const output = filtered({}, pieces);
      expect(output.isWellFormed()).toBe(true);
      expect(output).not.toMatch(/[^\P{Cc}\n\t]/u);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('a PEM key, a JSON string and the password of a URL are masked too', () => {
  const env = {
    PEM: '-----BEGIN KEY-----\r\nMIIEvQIBADAN\r\n-----END KEY-----',
    DB: 'postgres://app:s3cr3tpw@db/app',
    QUOTED: 'say "hello"',
  };
  const output = filtered(env, [`${env.PEM}\n`, `${JSON.stringify(env)}\n`, 'password s3cr3tpw failed']);
  expect(output).not.toMatch(/MIIE|s3cr3t|hello/);
  expect(output).toContain('password [masked] failed\n');
});

test('values that hide nothing leave the output readable', () => {
  const line = 'production build on port 3000: true\n';
  expect(filtered({ NODE_ENV: 'production', PORT: '3000', DEBUG: 'true', N: 'on', EMPTY: '' }, [line])).toBe(line);
});
