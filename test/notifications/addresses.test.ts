import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { mayReach } from '../../src/config/may-reach.js';

test.each(['1.1.1.1', '172.32.0.1', '100.128.0.1', '2606:4700::1111', '::ffff:1.1.1.1'])('%s is public', (address) => {
  expect(mayReach(address, [])).toBe(true);
});

test.each([
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '0.1.2.3', '10.0.0.1', '172.16.0.1', '172.31.255.255', '192.168.1.1'],
  ...['169.254.0.1', '100.64.0.1', '198.18.0.1', '192.0.0.1', '224.0.0.1', '240.0.0.1', '255.255.255.255'],
  ...['::', '::1', 'fe80::1', 'fe80::1%eth0', 'fd00::1', 'fec0::1', 'ff02::1', '2001:db8::1'],
  ...['::ffff:127.0.0.1', '::ffff:a00:1', '::a00:1', '::ffff:0:a00:1', '64:ff9b::a00:1', '2002:a00:1::', '2001::a00:1'],
])('%s is refused', (address) => {
  expect(mayReach(address, [])).toBe(false);
});

test('a listed range or address opens only itself', () => {
  const ranges = ['10.1.0.0/16', '192.168.0.7', 'fd00::/64'];
  for (const address of ['10.1.2.3', '::ffff:10.1.2.3', '192.168.0.7', 'fd00::9']) {
    expect(mayReach(address, ranges), address).toBe(true);
  }
  for (const address of ['10.2.0.1', '192.168.0.8', 'fd00:0:0:1::9', '127.0.0.1']) {
    expect(mayReach(address, ranges), address).toBe(false);
  }
});

test('an IPv4 address is judged alike in its mapped form', () => {
  const alike = (address, range) => mayReach(`::ffff:${address}`, [range]) === mayReach(address, [range]);
  fc.assert(fc.property(fc.ipV4(), fc.constantFrom('10.0.0.0/8', '::/0'), alike), { seed: 1, numRuns: 1000 });
});

test.each([
  ['SHIPONCE_WEBHOOK_PRIVATE_RANGES', '10.0.0.0/33'],
  ['SHIPONCE_WEBHOOK_PRIVATE_RANGES', 'intranet'],
  ['SHIPONCE_SMTP_URL', 'mail.example.com:587'],
  ['SHIPONCE_ADMIN_EMAIL', 'a@example.com, b@example.com'],
])('%s=%s is refused at start', (name, value) => {
  expect(() => readConfig({ [name]: value })).toThrow(`${name}: must`);
});
