import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { Signals, type Topic } from './signals.js';

const CHANNEL = 'shiponce';
const PING_MS = 5000;
const RECONNECT_MS = 500;
/** Keeps a payload below PostgreSQL's 8000 bytes. */
const NOTICES_PER_PAYLOAD = 80;

/** Carries signals between processes by LISTEN and NOTIFY, on a connection of its own that mends itself. */
export function relayNotices(settings: pg.ClientConfig, signals: Signals) {
  const sender = randomUUID();
  const closing = new AbortController();
  const outgoing = new Signals();
  const unsent = new Set<string>();

  function receive({ payload = '' }: pg.Notification) {
    const [from, ...notices] = payload.split('\n');
    if (from === sender) return;
    for (const notice of notices) signals.emit(...(notice.split(' ') as [Topic, string?]));
  }

  async function flush(client: pg.Client) {
    const notices = [...unsent];
    unsent.clear();
    if (notices.length === 0) await client.query('select 1');
    while (notices.length > 0) {
      const payload = [sender, ...notices.splice(0, NOTICES_PER_PAYLOAD)].join('\n');
      await client.query('select pg_notify($1, $2)', [CHANNEL, payload]);
    }
  }

  async function relay() {
    while (!closing.signal.aborted) {
      const client = new pg.Client(settings).on('notification', receive).on('error', () => outgoing.emitAll());
      try {
        await client.connect();
        await client.query(`listen ${CHANNEL}`);
        signals.emitAll();
        for await (const _ of outgoing.watch('work', { signal: closing.signal, pollMs: PING_MS })) await flush(client);
        await flush(client);
      } catch {
        // Watchers poll, so notices that are lost meanwhile only cost time.
        unsent.clear();
        await delay(RECONNECT_MS);
      } finally {
        client.end().catch(() => {});
      }
    }
  }

  const relaying = relay();
  return {
    send(topic: Topic, key?: string) {
      unsent.add(key === undefined ? topic : `${topic} ${key}`);
      outgoing.emitAll();
    },
    close() {
      closing.abort();
      return relaying;
    },
  };
}
