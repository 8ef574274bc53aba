import { type Client, createClient, type HttpOptions } from '../sdk/index.js';
import { pause } from '../sdk/patience.js';
import { fetchTransport, type Transport } from '../sdk/transport.js';

const SEATS = ['shiponce-stream-1', 'shiponce-stream-2'];
const TURN_MS = 250;
const REST_MS = 750;

/**
 * The SDK for pages. A browser has six HTTP/1.1 connections to a host for all its tabs, so six open event streams
 * would block every request. Here two streams stay open; the others read what is new, hang up and resume a moment later.
 */
export function createBrowserClient(options: Omit<HttpOptions, 'transport'>): Client {
  return createClient({ ...options, transport: takingTurns });
}

const takingTurns: Transport = async (request) => {
  if (request.headers.accept !== 'text/event-stream') return fetchTransport(request);
  const hangUp = new AbortController();
  const signal = AbortSignal.any([request.signal, hangUp.signal]);
  const answer = await fetchTransport({ ...request, signal });
  if (answer.status !== 200) return answer;
  const seated = await takeSeat(signal);

  async function* body() {
    let endsAt: number | undefined;
    let turn: ReturnType<typeof setTimeout> | undefined;
    try {
      for await (const chunk of answer.body) {
        clearTimeout(turn);
        yield chunk;
        // Hanging up within an event would lose it, and a slow link would then never get past a long one.
        if (seated || chunk.at(-1) !== 0x0a) continue;
        endsAt ??= Date.now() + TURN_MS;
        turn = setTimeout(() => hangUp.abort(), endsAt - Date.now());
      }
    } catch (error) {
      if (!hangUp.signal.aborted) throw error;
      await pause(REST_MS, request.signal);
    } finally {
      clearTimeout(turn);
      hangUp.abort();
    }
  }
  return { ...answer, body: body() };
};

/** Seats are locks shared by all tabs, held until the signal aborts. Pages on plain HTTP have no locks, so no seats. */
async function takeSeat(until: AbortSignal): Promise<boolean> {
  if (!navigator.locks || document.hidden) return false;
  for (const seat of SEATS) {
    const taken = await new Promise<boolean>((resolve) => {
      const hold = async (lock: Lock | null) => {
        resolve(lock !== null);
        if (lock && !until.aborted) await new Promise((leave) => until.addEventListener('abort', leave));
      };
      navigator.locks.request(seat, { ifAvailable: true }, hold).catch(() => resolve(false));
    });
    if (taken) return true;
  }
  return false;
}
