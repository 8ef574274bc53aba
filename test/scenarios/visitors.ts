import { setTimeout as delay } from 'node:timers/promises';
import { Client } from 'undici';

/**
 * Keep-alive clients that each send GETs, slow GETs and POSTs to a `nodeApp` without pause for long, and never retry.
 * `stop` gives what went wrong, the versions seen, and the POSTs that were acknowledged.
 */
export function startVisitors(url, { clients = 50, postPath = '/', pauseMs = 40 } = {}) {
  const { host, port } = new URL(url);
  const seen = { requests: 0, errors: [], versions: new Set(), posted: [] };
  let stopped = false;

  async function browse(visitor) {
    const client = new Client(`http://127.0.0.1:${port}`);
    for (let turn = visitor; !stopped && turn < 100_000; turn++) {
      const sent = turn % 3 === 0 ? `${visitor}:${turn}` : '';
      const request = sent
        ? { method: 'POST', path: postPath, body: sent }
        : { method: 'GET', path: turn % 3 === 1 ? '/slow' : '/' };
      try {
        const { statusCode, body } = await client.request({ ...request, headers: { host }, idempotent: false });
        const text = await body.text();
        if (statusCode !== 200 || JSON.parse(text).body !== sent) throw new Error(`${statusCode} ${text.slice(-300)}`);
        seen.versions.add(JSON.parse(text).version);
        if (sent) seen.posted.push(sent);
      } catch (error) {
        seen.errors.push(`${request.method} ${request.path}: ${error.message}`);
      }
      seen.requests++;
      await delay(pauseMs);
    }
    await client.close();
  }

  const browsing = Array.from({ length: clients }, (_, visitor) => browse(visitor));
  return {
    seen,
    async stop() {
      stopped = true;
      await Promise.all(browsing);
      return seen;
    },
  };
}
