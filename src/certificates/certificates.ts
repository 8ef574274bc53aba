import { EventEmitter, on } from 'node:events';
import type { Logger } from 'pino';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { ShiponceError } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import { followIssued } from './issued.js';
import { challengeAnswer, usesAcme } from './orders.js';
import { type Certificate, followSupplied } from './supplied.js';

export type { Certificate };

const FIRST_ORDER_MS = 25_000;

/** What a gateway needs for HTTPS. Host names are lowercase ASCII with no port. */
export interface Certificates {
  /**
   * From memory. Pass `routed` for a host that the gateway serves: if its first order has not ended, this waits for it,
   * so that the first visitor of a new app is held rather than failed.
   */
  find(host: string, options?: { routed?: boolean }): Promise<Certificate | undefined>;
  /** The body for `GET /.well-known/acme-challenge/<token>`, or undefined if no running order has that token. */
  challenge(host: string, token: string): Promise<string | undefined>;
  /** Calls back whenever `find` may answer differently, until the returned function is called. */
  onChange(listener: () => void): () => void;
  stop(): Promise<void>;
}

export async function createCertificates(deps: {
  database: Database;
  keyring: Keyring;
  config: Config;
  logger: Logger;
}): Promise<Certificates> {
  const { database, config } = deps;
  const changes = new EventEmitter().setMaxListeners(0);
  const onChange = () => changes.emit('change');
  const supplied = config.tlsCert || config.tlsKey ? await followSupplied({ ...deps, onChange }) : undefined;
  if (config.httpsPort !== undefined && !supplied && !usesAcme(config)) {
    throw new ShiponceError(
      'cannot_start',
      'HTTPS needs certificates. Set SHIPONCE_ACME_EMAIL to get them automatically, or SHIPONCE_TLS_CERT and SHIPONCE_TLS_KEY to supply a wildcard.',
    );
  }
  const issued = usesAcme(config) ? await followIssued({ ...deps, onChange }) : undefined;

  async function firstOrder(host: string): Promise<void> {
    for await (const _ of on(changes, 'change', { signal: AbortSignal.timeout(FIRST_ORDER_MS) })) {
      if (issued?.outcome(host) !== undefined) return;
    }
  }

  return {
    async find(host, { routed = false } = {}) {
      const given = supplied?.find(host);
      if (given || !issued) return given;
      if (routed && issued.outcome(host) === undefined) await firstOrder(host).catch(() => {});
      return issued.outcome(host) ?? undefined;
    },
    challenge: async (host, token) => (issued ? challengeAnswer(database, host, token) : undefined),
    onChange(listener) {
      changes.on('change', listener);
      return () => changes.off('change', listener);
    },
    async stop() {
      supplied?.stop();
      await issued?.stop();
    },
  };
}
