import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import { messageOf, ShiponceError } from '../errors/error.js';

const REREAD_MS = 2000;

/** A chain and its private key as PEM, in the shape that `tls.createSecureContext` takes. */
export interface Certificate {
  cert: string;
  key: string;
}

/** The name that a wildcard certificate must hold to cover the host. */
export const wildcardOver = (host: string) => host.replace(/^[^.]+/, '*');

/** Follows the operator's wildcard certificate. A pair that is wrong, or only half replaced, leaves the last in use. */
export async function followSupplied(deps: { config: Config; logger: Logger; onChange(): void }) {
  const { config, logger, onChange } = deps;
  let current = await load(config).catch((error) => {
    throw new ShiponceError('cannot_start', `Correct SHIPONCE_TLS_CERT and SHIPONCE_TLS_KEY: ${messageOf(error)}`);
  });
  let complaint: string | undefined;

  // Watching would miss a renewal that swaps a symlink or a mounted folder.
  const timer = setInterval(async () => {
    try {
      const latest = await load(config);
      complaint = undefined;
      if (latest.certificate.cert === current.certificate.cert) return;
      current = latest;
      logger.info('The supplied certificate changed and is now in use');
      onChange();
    } catch (error) {
      if (complaint === messageOf(error)) return;
      complaint = messageOf(error);
      logger.warn(`The supplied certificate was not reloaded: ${complaint}`);
    }
  }, REREAD_MS).unref();

  return {
    find: (host: string) =>
      current.names.has(host) || current.names.has(wildcardOver(host)) ? current.certificate : undefined,
    stop: () => clearInterval(timer),
  };
}

async function load({ tlsCert, tlsKey, domain }: Config): Promise<{ certificate: Certificate; names: Set<string> }> {
  if (!tlsCert || !tlsKey) throw new Error('set both, or neither.');
  const [cert, leaf] = await readPem(tlsCert, 'certificate', (pem) => new X509Certificate(pem));
  const [key, privateKey] = await readPem(tlsKey, 'private key without a passphrase', createPrivateKey);
  if (!leaf.checkPrivateKey(privateKey)) {
    throw new Error(`${tlsKey} is not the key of the first certificate in ${tlsCert}.`);
  }
  const names = new Set(leaf.subjectAltName?.toLowerCase().match(/(?<=\bdns:)[^,]+/g));
  if (!names.has(`*.${domain}`)) {
    throw new Error(`${tlsCert} is for ${[...names].join(', ') || 'no host name'}, and apps need *.${domain}.`);
  }
  return { certificate: { cert, key }, names };
}

async function readPem<T>(path: string, kind: string, parse: (pem: string) => T): Promise<[string, T]> {
  const pem = new TextDecoder().decode(await readFile(path));
  try {
    return [pem, parse(pem)];
  } catch {
    throw new Error(`${path} holds no PEM ${kind}.`);
  }
}
