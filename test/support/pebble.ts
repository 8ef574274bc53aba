import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { Agent, request } from 'undici';
import { expect, onTestFinished } from 'vitest';
import { folder } from './folders.js';
import { freePort } from './ports.js';

export const hasPebble = !(await execa('pebble-challtestsrv', ['-h'], { reject: false })).code;

function background(program, args, env) {
  const child = execa(program, args, { env, reject: false, buffer: false, all: true });
  let output = '';
  child.all.on('data', (data) => {
    output += data;
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  return { pid: child.pid, output: () => output };
}

/** A DNS server on loopback that gives 127.0.0.1 for every name, and the TXT records that the test sets. */
export async function testDns() {
  const [address, management] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const off = ['-http01=', '-https01=', '-tlsalpn01=', '-defaultIPv6='];
  background('pebble-challtestsrv', ['-dns01', address, '-management', management, ...off]);
  const manage = async (action, body) =>
    (await fetch(`http://${management}/${action}`, { method: 'POST', body: JSON.stringify(body) })).ok;
  const clear = (name) => manage('clear-txt', { host: `${name}.` });
  await expect.poll(() => clear('ready.test')).toBe(true);
  return {
    address,
    add: ({ name, value }) => manage('set-txt', { host: `${name}.`, value }),
    clear,
    breakName: (name) => manage('set-servfail', { host: `${name}.` }),
    mendName: (name) => manage('clear-servfail', { host: `${name}.` }),
  };
}

/** Writes a certificate that is its own authority. `name` is as in `DNS:*.apps.test`. */
export async function selfSigned(name, directory = folder()) {
  const [cert, key] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -addext subjectAltName=${name} -out ${cert} -keyout ${key}`;
  return { cert, key, pem: readFileSync(cert, 'utf8') };
}

/** An ACME server on loopback that checks challenges at `httpPort`, with the settings that make Shiponce use it. */
export async function testAuthority({ dns, httpPort, validSeconds = 86_400 }) {
  const directory = folder();
  const tls = await selfSigned('IP:127.0.0.1', directory);
  const [address, management] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const pebble = {
    listenAddress: address,
    managementListenAddress: management,
    certificate: tls.cert,
    privateKey: tls.key,
    httpPort: Number(httpPort),
    certificateValidityPeriod: validSeconds,
  };
  writeFileSync(join(directory, 'pebble.json'), JSON.stringify({ pebble }));
  const { pid, output } = background('pebble', ['-config', join(directory, 'pebble.json'), '-dnsserver', dns.address], {
    PEBBLE_VA_NOSLEEP: '1',
    PEBBLE_AUTHZREUSE: '0',
    PEBBLE_WFE_NONCEREJECT: '0',
  });

  const dispatcher = new Agent({ connect: { ca: tls.pem } });
  onTestFinished(() => dispatcher.close());
  const get = async (url) => (await request(url, { dispatcher })).body.text();
  await expect.poll(() => get(`https://${address}/dir`)).toContain('newOrder');
  await expect.poll(() => get(`https://${management}/roots/0`)).toContain('CERTIFICATE');
  return {
    pid,
    root: await get(`https://${management}/roots/0`),
    orders: () => output().match(/Added order/g)?.length ?? 0,
    settings: {
      SHIPONCE_ACME_EMAIL: 'operator@example.com',
      SHIPONCE_ACME_DIRECTORY: `https://${address}/dir`,
      SHIPONCE_DNS_SERVERS: dns.address,
      NODE_EXTRA_CA_CERTS: tls.cert,
    },
  };
}
