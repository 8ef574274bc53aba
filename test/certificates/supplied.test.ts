import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import pino from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { createCertificates } from '../../src/certificates/certificates.js';
import { readConfig } from '../../src/config/config.js';
import { selfSigned } from '../support/pebble.js';

async function open({ cert, key }, log = []) {
  const config = readConfig({
    SHIPONCE_DOMAIN: 'apps.test',
    SHIPONCE_HTTPS_PORT: '7443',
    SHIPONCE_TLS_CERT: cert,
    SHIPONCE_TLS_KEY: key,
  });
  const certificates = await createCertificates({ config, logger: pino({}, { write: (line) => log.push(line) }) });
  onTestFinished(() => certificates.stop());
  return certificates;
}

test('a wildcard covers one label, and is replaced only once both of its files are', async () => {
  const [first, second] = await Promise.all([selfSigned('DNS:*.apps.test'), selfSigned('DNS:*.apps.test')]);
  const log = [];
  const certificates = await open(first, log);
  const served = async (host) => (await certificates.find(host))?.cert;
  expect(await served('shop.apps.test')).toBe(first.pem);
  for (const host of ['apps.test', 'a.shop.apps.test', 'shop.example']) expect(await served(host)).toBeUndefined();

  copyFileSync(second.cert, first.cert);
  await expect.poll(() => log.join()).toContain('is not the key');
  expect(await served('shop.apps.test')).toBe(first.pem);
  copyFileSync(second.key, first.key);
  await expect.poll(() => served('shop.apps.test')).toBe(second.pem);
});

test('files saved with a BOM and CRLF work', async () => {
  const files = await selfSigned('DNS:apps.test,DNS:*.apps.test');
  for (const path of [files.cert, files.key]) {
    writeFileSync(path, `\ufeff${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`);
  }
  const found = await (await open(files)).find('shop.apps.test');
  expect(found.cert.replaceAll('\r', '')).toBe(files.pem);
  expect(() => createSecureContext(found)).not.toThrow();
});

test('a server that could not serve HTTPS does not start, and says why', async () => {
  const other = await selfSigned('DNS:*.other.test');
  await expect(open({})).rejects.toThrow('Set SHIPONCE_ACME_EMAIL');
  await expect(open({ cert: other.cert })).rejects.toThrow('set both');
  await expect(open({ ...other, key: `${other.key}.gone` })).rejects.toThrow('no such file');
  await expect(open({ cert: other.key, key: other.cert })).rejects.toThrow('holds no PEM certificate');
  await expect(open(other)).rejects.toThrow('is for *.other.test, and apps need *.apps.test');
});
