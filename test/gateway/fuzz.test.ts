import { validateHeaderName, validateHeaderValue } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { confineCookie } from '../../src/gateway/serving/cookies.js';
import { hostNameOf } from '../../src/gateway/serving/hosts.js';
import { headersFor, parseHeaders } from '../../src/sites/rules/headers.js';
import { decodePath, encodePath } from '../../src/sites/rules/pattern.js';
import { parseRedirects, targetOf } from '../../src/sites/rules/redirects.js';
import { testWorker } from '../support/gateway.js';

const runs = (numRuns) => ({ seed: 7, numRuns });
const mixOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
const paths = mixOf(
  ...'/ / // . .. %2e %2F %5c \\ %25 % %00 %ff \xe9 env .env git a go .well-known ? # ;'.split(' '),
).map((path) => `/${path}`);
const words = mixOf('/', '/', '*', ':splat', ':a', 'a', 'go', '.', '(', '\\', '%', 'é', '\0', '?', '#', '=', '\u2028');

test('no path reaches a private file, fails the gateway or redirects to another host', async () => {
  const gateway = await testWorker();
  const files = {
    '.env': 'secret',
    'a/.env': 'secret',
    '.git/a': 'secret',
    git: { link: '.git' },
    'a/index.html': 'a',
  };
  gateway.site({ ...files, _redirects: '/go/* /:splat 302\n/a/* /:splat 200' });
  const property = fc.asyncProperty(fc.constantFrom('', '/go', '/a'), paths, async (prefix, path) => {
    const { status, headers, text } = await gateway.get(prefix + path);
    expect(status).toBeLessThan(500);
    expect(text).not.toContain('secret');
    expect(new URL(headers.location ?? '/', 'http://app.localhost').host).toBe('app.localhost');
  });
  await fc.assert(property, runs(500));
});

test('an encoded file name decodes to itself', () => {
  const names = fc.string({ unit: 'binary' }).map((name) => `/${name.replaceAll('/', '')}`.normalize('NFC'));
  fc.assert(
    fc.property(names, (path) => decodePath(new URL(`http://a${encodePath(`${path}x`)}`).pathname) === `${path}x`),
    runs(1000),
  );
});

test('a host name is refused, or is the one that a URL parser reads', () => {
  const hosts = mixOf('app', 'APP', '.', 'localhost', ':', '80', '@', '/', ' ', '\n', '-', 'K', '%61', '#', '[::1]');
  const property = fc.property(hosts, (host) => {
    const name = hostNameOf(host);
    if (name === undefined) return;
    expect(name).toMatch(/^([a-z0-9.-]+|\[::1\])$/);
    const url = URL.parse(`http://${host}`);
    if (url && /[a-z]/.test(name)) expect(url.hostname.replace(/\.$/, '')).toBe(name);
  });
  fc.assert(property, runs(3000));
  expect(hostNameOf('App.Localhost.:7480')).toBe('app.localhost');
});

test('each line of _redirects becomes a rule or a note, and a path target stays on the site', () => {
  const lines = fc.tuple(words, words, fc.constantFrom('', '302', '200!', 'x')).map(([a, b, c]) => `/${a} /x${b} ${c}`);
  const property = fc.property(fc.array(lines), paths, (file, path) => {
    const { rules, notes } = parseRedirects(Buffer.from(file.join('\n')));
    expect(rules.length + notes.length).toBe(file.length);
    for (const rule of rules) {
      expect(targetOf(rule, 'app.localhost', decodePath(path), '?a=%0d%0a') ?? '/').toMatch(/^\/(?![/\\])[!-~]*$/);
    }
  });
  fc.assert(property, runs(1000));
});

test('whatever _headers holds, the headers that it yields can be sent', () => {
  const names = fc.constantFrom('X-A', 'Content-Length', 'a b', '! X-A', 'é');
  const values = fc.oneof(words, fc.string({ unit: 'binary' }));
  const lines = fc.oneof(
    fc.constant('/*'),
    words,
    fc.tuple(names, values).map(([name, value]) => `  ${name}: ${value}`),
  );
  const property = fc.property(fc.array(lines), paths, (file, path) => {
    const { rules } = parseHeaders(Buffer.from(file.join('\n')));
    for (const [name, list] of headersFor(rules, 'app.localhost', decodePath(path))) {
      validateHeaderName(name);
      validateHeaderValue(name, list.join());
      expect(name).not.toBe('content-length');
    }
  });
  fc.assert(property, runs(1000));
});

test('no spelling of Domain gives a cookie to other apps', () => {
  const attributes = fc
    .tuple(fc.constantFrom('Domain=', ' DOMAIN = ', '\tdomain=.', 'Path='), mixOf('app.', 'example.com', '.', ' ', '"'))
    .map((parts) => parts.join(''));
  const property = fc.property(fc.array(attributes), (list) => {
    const hosts = ['app.example.com', 'example.com'];
    const confined = confineCookie(['a=1', ...list].join(';'), hosts, { domain: 'example.com' });
    for (const [, scope] of confined.matchAll(/;\s*domain\s*=([^;]*)/gi))
      expect(scope.trim()).toMatch(/^\.?app\.example\.com$/);
  });
  fc.assert(property, runs(1000));
});
