import { createParser } from 'eventsource-parser';
import type { Deployment, DeploymentEvent } from '../../contract/deployments.js';
import { operations } from '../../contract/operations/index.js';
import { isFinal } from '../../contract/statuses.js';
import { method, stream } from './call.js';
import { Dropped, unexpected } from './exchange.js';
import type { Http } from './http.js';
import { backoff, pause } from './patience.js';

/** `reconnecting` lasts until the next `status`, which is the last one again if it has not changed. */
export type StreamEvent = DeploymentEvent | { type: 'reconnecting' };

export interface WatchOptions {
  signal?: AbortSignal;
  onEvent?(event: StreamEvent): void;
  /** Use long polls in place of the event stream. There are then no `log` events. */
  poll?: boolean;
}

const MOST_EMPTY_STREAMS = 20;
const LONG_POLL_SECONDS = 5;

/** Reports one deployment's statuses and each log line once, through lost connections, and gives it when final. */
export function watch(http: Http, id: string, options: WatchOptions = {}): Promise<Deployment> {
  return options.poll ? polled(http, id, options) : streamed(http, id, options);
}

async function polled(http: Http, id: string, { signal, onEvent }: WatchOptions): Promise<Deployment> {
  const onRetry = () => onEvent?.({ type: 'reconnecting' });
  for (let wait: number | undefined; ; wait = LONG_POLL_SECONDS) {
    const deployment = await method(http, operations['deployments.get'])(id, { wait, signal, onRetry });
    onEvent?.({ type: 'status', deployment });
    if (isFinal(deployment.status)) return deployment;
    // A server that is stopping answers at once.
    if (wait) await pause(100, signal);
  }
}

async function streamed(http: Http, id: string, { signal, onEvent }: WatchOptions): Promise<Deployment> {
  let lastId: string | undefined;
  let lastStatus: DeploymentEvent | undefined;
  let connected = true;
  const lost = () => {
    if (connected) onEvent?.({ type: 'reconnecting' });
    connected = false;
  };

  for (let empty = 0; empty < MOST_EMPTY_STREAMS; empty++) {
    const events: DeploymentEvent[] = [];
    const parser = createParser({
      onEvent(message) {
        if (message.event !== 'status' && message.event !== 'log') return;
        const event: DeploymentEvent = JSON.parse(message.data);
        events.push(event);
        if (event.type === 'status') lastStatus = event;
        lastId = message.id ?? lastId;
      },
      // A resumed stream opens with a comment where the status is as it was.
      onComment() {
        if (!connected && events.length === 0 && lastStatus) events.push(lastStatus);
      },
    });
    const headers = { accept: 'text/event-stream', ...(lastId && { 'last-event-id': lastId }) };
    try {
      for await (const text of stream(http, operations['deployments.events'], id, { headers, signal, onRetry: lost })) {
        parser.feed(text);
        for (const event of events.splice(0)) {
          connected = true;
          empty = 0;
          onEvent?.(event);
          if (event.type === 'status' && isFinal(event.deployment.status)) return event.deployment;
        }
      }
    } catch (error) {
      if (!(error instanceof Dropped)) throw error;
    }
    lost();
    await pause(backoff(empty), signal);
  }
  throw unexpected(http.url, 200, 'with an event stream that never held an event');
}
