import { request } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { ShiponceError } from '../errors/error.js';
import type { Service } from '../releases/service.js';
import type { InstanceState, Listener, Running } from './runtime.js';

interface Probe {
  /** The app's public name, since some apps refuse any other. */
  host: string;
  healthPath?: string;
}

export interface ReadyWait {
  host: string;
  timeoutSeconds: number;
  signal: AbortSignal;
  log(text: string): void;
}

type HealthWait = ReadyWait & Probe & { readsPort?: boolean };
type Instances = Pick<Running, 'inspect' | 'listeners' | 'output'>;

const INSPECT_EVERY_MS = 100;
const LOOK_AROUND_EVERY_MS = 500;
const ANSWER_WITHIN_MS = 10_000;
const WRONG_STATUS_FOR_MS = 15_000;
const WARMING_UP = [502, 503, 504];

/** Whether the app at `host:port` is up. */
export function answers(address: string, { healthPath }: Service, host: string): Promise<boolean> {
  return isUpAt(address, { host, healthPath });
}

async function isUpAt(address: string, probe: Probe): Promise<boolean> {
  return isUp(await statusAt(address, probe, AbortSignal.timeout(ANSWER_WITHIN_MS)), probe);
}

/** Waits until an instance answers HTTP, and gives the addresses at which it does. */
export async function waitUntilReady(
  runtime: Instances,
  name: string,
  service: Service,
  ready: ReadyWait,
): Promise<string[]> {
  const wait = { ...ready, healthPath: service.healthPath, readsPort: service.readsPort };
  const started = performance.now();
  const elapsed = () => performance.now() - started;
  const timeout = wait.timeoutSeconds * 1000;
  let state = await running(runtime, name);
  let inspectedAt = 0;
  let lookedAt = 0;
  let listeners: Listener[] = [];
  let listeningSince = 0;
  let wrong: { status: number; since: number } | undefined;

  for (;;) {
    const patience = AbortSignal.timeout(Math.ceil(Math.min(ANSWER_WITHIN_MS, Math.max(timeout - elapsed(), 1000))));
    const signal = AbortSignal.any([wait.signal, patience]);
    const statuses = await Promise.all(state.addresses.map((address) => statusAt(address, wait, signal)));
    wait.signal.throwIfAborted();
    if (statuses.length > 0 && statuses.every((status) => isUp(status, wait))) return state.addresses;

    const status = statuses.find((each) => each !== undefined && !isUp(each, wait));
    if (status === undefined) wrong = undefined;
    else if (wrong?.status !== status) wrong = { status, since: elapsed() };
    const expired = elapsed() >= timeout;
    if (wrong && (expired || (!WARMING_UP.includes(wrong.status) && elapsed() - wrong.since > WRONG_STATUS_FOR_MS))) {
      throw wrongStatus(wrong.status, wait);
    }

    if (expired || elapsed() - inspectedAt >= INSPECT_EVERY_MS) {
      state = await running(runtime, name);
      inspectedAt = elapsed();
    }

    const silent = statuses.every((each) => each === undefined);
    if (silent && (expired || elapsed() - lookedAt >= LOOK_AROUND_EVERY_MS)) {
      if (listeners.length === 0) listeningSince = elapsed();
      listeners = (await runtime.listeners(name)).filter(({ address }) => !state.addresses.includes(address ?? ''));
      lookedAt = elapsed();
      if (listeners.length > 0 && (expired || lookedAt - listeningSince >= patienceFor(listeners, state, wait))) {
        const found = await reachElsewhere(listeners, state, wait);
        if (found) return found;
      }
    }
    if (expired) throw noAnswer(listeners, state, wait);
    // The pause stays a small share of the time so far, so that a quick app is not kept waiting nor a slow one pestered.
    await delay(Math.min(Math.max(elapsed() / 30, wrong ? 50 : 3), 250));
  }
}

function statusAt(address: string, { host, healthPath = '/' }: Probe, signal: AbortSignal) {
  return new Promise<number | undefined>((resolve) => {
    const headers = { host, 'x-forwarded-host': host, 'x-forwarded-proto': 'http', 'user-agent': 'shiponce-health' };
    request(`http://${address}${healthPath}`, { headers, signal, agent: false }, (response) => {
      resolve(response.statusCode);
      response.destroy();
    })
      .on('error', () => resolve(undefined))
      .end();
  });
}

function isUp(status: number | undefined, { healthPath }: Probe): boolean {
  return status !== undefined && status < (healthPath ? 400 : 500);
}

const toldOf = (state: InstanceState) => state.told ?? state.addresses[0] ?? 'the address in HOST and PORT';
const portOf = (address: string) => address.slice(address.lastIndexOf(':') + 1);

async function running(runtime: Instances, name: string): Promise<InstanceState> {
  const state = await runtime.inspect(name);
  if (state?.running) return state;
  let output = '';
  if (state) for await (const text of runtime.output(name, { lines: 50 })) output += text;
  const taken = /EADDRINUSE.* ([\d.:a-f[\]]*:\d+)/.exec(output)?.[1];
  const advice =
    state && taken && portOf(taken) !== portOf(toldOf(state))
      ? `It tried to listen on ${taken}, which another program holds. ` +
        `It was told to listen on ${toldOf(state)}: use process.env.PORT.`
      : 'It must keep running and listen on process.env.PORT.';
  throw new ShiponceError('start_failed', `The app ended (${state?.exit ?? 'removed'}) before it answered. ${advice}`, {
    takenPort: taken && portOf(taken),
  });
}

/** How long an app may listen only elsewhere, as one that opens a metrics port first does. */
function patienceFor(listeners: Listener[], state: InstanceState, { readsPort }: HealthWait): number {
  if (listeners.some(({ bound }) => portOf(bound) === portOf(toldOf(state)))) return 1000;
  if (readsPort === undefined) return 5000;
  return readsPort ? 45_000 : 1000;
}

/** Tries the instance's own sockets, and never a bare port number, which another program could hold. */
async function reachElsewhere(listeners: Listener[], state: InstanceState, wait: HealthWait) {
  const reachable = listeners.flatMap(({ bound, address }) => (address ? [{ bound, address }] : []));
  if (reachable.length === 0) throw noAnswer(listeners, state, wait);
  const up = [];
  for (const listener of reachable) if (await isUpAt(listener.address, wait)) up.push(listener);
  const [first] = up;
  if (!first) return undefined;
  if (up.some(({ bound }) => portOf(bound) !== portOf(first.bound))) throw noAnswer(listeners, state, wait);
  wait.log(
    `The app listens on ${first.bound}, though it was told ${toldOf(state)}. It is reached there, but should use ` +
      'process.env.PORT and process.env.HOST: without containers, a fixed port makes visitors wait at each republish.\n',
  );
  return up.filter(({ bound }) => bound === first.bound).map(({ address }) => address);
}

function wrongStatus(status: number, { healthPath }: Probe): ShiponceError {
  const advice = healthPath
    ? 'It must answer 2xx or 3xx there: fix the app, or "healthPath" in shiponce.json.'
    : 'Fix the error, or set "healthPath" in shiponce.json to a path that shows it is up.';
  return new ShiponceError('health_check_failed', `The app answered ${healthPath ?? '/'} with ${status}. ${advice}`);
}

function noAnswer(listeners: Listener[], state: InstanceState, { timeoutSeconds }: HealthWait): ShiponceError {
  const cause =
    listeners.length > 0
      ? `The app listens on ${listeners.map(({ bound }) => bound).join(' and ')}, but is expected on ${toldOf(state)}.`
      : `The app did not answer HTTP on ${toldOf(state)} within ${timeoutSeconds} s.`;
  return new ShiponceError('health_check_failed', `${cause} Make it listen on process.env.PORT and process.env.HOST.`);
}
