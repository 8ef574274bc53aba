import pino from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { createCertificates } from '../../src/certificates/certificates.js';
import { endOrder, takeOrder } from '../../src/certificates/orders.js';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { Keyring } from '../../src/secrets/keyring.js';
import { emptyDatabase } from '../support/databases.js';

test("a new host's first visitor waits for its order, and the result outlasts the database", async () => {
  const database = await openDatabase(await emptyDatabase('sqlite'));
  const keyring = new Keyring('key');
  const config = readConfig({
    SHIPONCE_HTTPS_PORT: '7443',
    SHIPONCE_ACME_EMAIL: 'operator@example.com',
    SHIPONCE_ACME_DIRECTORY: 'http://127.0.0.1/never-asked',
  });
  const log = [];
  const logger = pino({ level: 'debug' }, { write: (line) => log.push(line) });
  const certificates = await createCertificates({ database, keyring, config, logger });
  onTestFinished(() => certificates.stop());
  const end = async (host, outcome) => endOrder(database, await takeOrder(database, host, 1000), outcome, 1000);

  const [lucky, unlucky] = ['lucky.test', 'unlucky.test'].map((host) => certificates.find(host, { routed: true }));
  expect(await certificates.find('lucky.test')).toBeUndefined();
  await end('unlucky.test', { error: 'refused', failures: 1 });
  expect(await unlucky).toBeUndefined();
  await end('lucky.test', { chain: 'chain', private_key: keyring.seal('secret') });
  expect(await lucky).toEqual({ cert: 'chain', key: 'secret' });

  await database.close();
  database.signals.emit('certificates');
  await expect.poll(() => log.join()).toContain('Could not read new certificates');
  expect(await certificates.find('lucky.test', { routed: true })).toEqual({ cert: 'chain', key: 'secret' });
});
