import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { mayReach } from '../config/may-reach.js';
import { ShiponceError } from '../errors/error.js';

export interface Reach {
  privateRanges: string[];
  /** Default: the system's resolver. */
  resolve?(host: string): Promise<LookupAddress[]>;
}

/** The addresses of a URL's host that a webhook may connect to. Throws `webhook_refused` if there are none. */
export async function permittedAddresses(url: URL, { privateRanges, resolve }: Reach): Promise<LookupAddress[]> {
  const host = urlToHttpOptions(url).hostname ?? '';
  const found = await (resolve?.(host) ?? lookup(host, { all: true }));
  const permitted = found.filter(({ address }) => mayReach(address, privateRanges));
  if (permitted.length > 0) return permitted;
  throw new ShiponceError(
    'webhook_refused',
    `${url.hostname} is at a private address. Use a public one, or have the operator add it to SHIPONCE_WEBHOOK_PRIVATE_RANGES.`,
  );
}

/** Posts a message signed as Standard Webhooks says, and throws unless the answer is 2xx. Its body is never read. */
export async function postWebhook(
  target: { url: string; secret: string },
  { id, payload }: { id: string; payload: string },
  { signal, ...reach }: Reach & { signal: AbortSignal },
): Promise<void> {
  const { Webhook } = await import('standardwebhooks');
  const url = new URL(target.url);
  const addresses = await permittedAddresses(url, reach);
  const now = new Date();
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    signal,
    agent: false,
    // The socket gets the very addresses that were checked: a second look-up could answer differently.
    lookup: (_host, { all }, answer) =>
      process.nextTick(answer, null, all ? addresses : addresses[0]?.address, addresses[0]?.family),
    headers: {
      'content-type': 'application/json',
      'user-agent': 'Shiponce',
      'webhook-id': id,
      'webhook-timestamp': Math.floor(now.getTime() / 1000),
      'webhook-signature': new Webhook(target.secret).sign(id, now, payload),
    },
  });
  const closed = new Promise<never>((_, reject) => {
    request.on('error', reject).on('close', () => reject(new Error('The receiver gave no HTTP answer.')));
  });
  const [response] = (await Promise.race([once(request.end(payload), 'response'), closed])) as [IncomingMessage];
  response.destroy();
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return;
  const redirect = status >= 300 && status < 400 ? ' Redirects are not followed: register the final URL.' : '';
  throw new Error(`The receiver answered ${status}.${redirect}`);
}
