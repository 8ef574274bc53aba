import { request } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { ShiponceError } from '../errors/error.js';
import type { Service } from '../releases/service.js';
import { endedEarly } from './early-exit.js';
import { listens } from './peers.js';
import type { InstanceState, Listener, Running } from './runtime.js';

export interface ReadyWait {
  /** The app's public name, since some apps refuse any other. */
  host: string;
  timeoutSeconds: number;
  signal: AbortSignal;
  log(text: string): void;
}

type Instances = Pick<Running, 'inspect' | 'listeners' | 'output'>;

const INSPECT_EVERY_MS = 100;
const LOOK_AROUND_EVERY_MS = 500;
const ANSWER_WITHIN_MS = 10_000;
const WRONG_STATUS_FOR_MS = 15_000;
const WARMING_UP = [502, 503, 504];

const WORKER_STAYS_MS = 1500;
/** Stands for the status of a private service that is asked only to take a connection. */
const ACCEPTED = 200;
const PROXY_HANGS_UP_WITHIN_MS = 100;

/** Whether the service is up at `host:port`. */
export async function answers(address: string, service: Service, host: string): Promise<boolean> {
  return isUp(await statusAt(address, service, host, AbortSignal.timeout(ANSWER_WITHIN_MS)), service);
}

/**
 * Waits until an instance is ready, and gives its addresses. A web service answers HTTP, a private one takes
 * connections, and a worker, which has no address, has stayed up briefly.
 */
export async function waitUntilReady(running: Instances, name: string, service: Service, wait: ReadyWait) {
  if (service.sealed) await waitForCheck(running, name, service, wait);
  return (listens(service) ? waitForAnswer : waitWhileUp)(running, name, service, wait);
}

/** For the health check of a compose file. Swarm itself keeps an instance pending until that passes. */
async function waitForCheck(running: Instances, name: string, service: Service, wait: ReadyWait): Promise<void> {
  const deadline = performance.now() + wait.timeoutSeconds * 1000;
  for (;;) {
    const { pending, failingCheck } = await inspectAlive(running, name, service);
    if (!pending && failingCheck === undefined) return;
    if (performance.now() >= deadline) {
      const state = failingCheck === undefined ? 'was not launched, or did not pass' : 'did not pass';
      const printed = failingCheck ? ` It printed: ${failingCheck.slice(0, 500)}` : '';
      throw new ShiponceError(
        'health_check_failed',
        `The app ${state} its "healthcheck" within ${wait.timeoutSeconds} s. Fix the app, or the check in the compose file.${printed}`,
      );
    }
    await delay(INSPECT_EVERY_MS, undefined, { signal: wait.signal }).catch(() => wait.signal.throwIfAborted());
  }
}

async function waitWhileUp(running: Instances, name: string, service: Service, wait: ReadyWait): Promise<string[]> {
  const started = performance.now();
  let upSince: number | undefined;
  for (;;) {
    wait.signal.throwIfAborted();
    const now = performance.now();
    const { pending } = await inspectAlive(running, name, service);
    upSince = pending ? undefined : (upSince ?? performance.now());
    if (upSince !== undefined && now - upSince >= WORKER_STAYS_MS) return [];
    if (pending && now - started >= wait.timeoutSeconds * 1000) {
      throw new ShiponceError(
        'start_failed',
        `The worker was not launched within ${wait.timeoutSeconds} s. Check that a node has room for it and can pull its image.`,
      );
    }
    await delay(INSPECT_EVERY_MS);
  }
}

async function waitForAnswer(running: Instances, name: string, service: Service, wait: ReadyWait): Promise<string[]> {
  const started = performance.now();
  const elapsed = () => performance.now() - started;
  const timeout = wait.timeoutSeconds * 1000;
  let state = await inspectAlive(running, name, service);
  let inspectedAt = 0;
  let lookedAt = 0;
  let listeners: Listener[] = [];
  let listeningSince = 0;
  let wrong: { status: number; since: number } | undefined;

  for (;;) {
    const patience = AbortSignal.timeout(Math.ceil(Math.min(ANSWER_WITHIN_MS, Math.max(timeout - elapsed(), 1000))));
    const signal = AbortSignal.any([wait.signal, patience]);
    const statuses = await Promise.all(state.addresses.map((address) => statusAt(address, service, wait.host, signal)));
    wait.signal.throwIfAborted();
    if (statuses.length > 0 && statuses.every((status) => isUp(status, service))) return state.addresses;

    const status = statuses.find((each) => each !== undefined && !isUp(each, service));
    if (status === undefined) wrong = undefined;
    else if (wrong?.status !== status) wrong = { status, since: elapsed() };
    const expired = elapsed() >= timeout;
    if (wrong && (expired || (!WARMING_UP.includes(wrong.status) && elapsed() - wrong.since > WRONG_STATUS_FOR_MS))) {
      throw wrongStatus(wrong.status, service);
    }

    if (expired || elapsed() - inspectedAt >= INSPECT_EVERY_MS) {
      state = await inspectAlive(running, name, service);
      inspectedAt = elapsed();
    }

    // Others expect a private service at its own port, and a database may listen elsewhere while it sets itself up.
    const looksAround = service.type === 'web' && elapsed() - lookedAt >= LOOK_AROUND_EVERY_MS;
    if (statuses.every((each) => each === undefined) && (expired || looksAround)) {
      if (listeners.length === 0) listeningSince = elapsed();
      listeners = (await running.listeners(name)).filter(({ address }) => !state.addresses.includes(address ?? ''));
      lookedAt = elapsed();
      const waitedEnough = expired || lookedAt - listeningSince >= patienceFor(listeners, state, service);
      if (service.type === 'web' && listeners.length > 0 && waitedEnough) {
        const found = await reachElsewhere(listeners, state, service, wait);
        if (found) return found;
      }
    }
    if (expired) throw noAnswer(listeners, state, service, wait);
    // The pause stays a small share of the time so far, so that a quick app is not kept waiting nor a slow one pestered.
    await delay(Math.min(Math.max(elapsed() / 30, wrong ? 50 : 3), 250));
  }
}

const speaksHttp = ({ type, healthPath }: Service) => type !== 'private' || healthPath !== undefined;
const pathOf = ({ healthPath, path, stripPath }: Service) => healthPath ?? ((!stripPath && path) || '/');

async function statusAt(address: string, service: Service, host: string, signal: AbortSignal) {
  if (!speaksHttp(service)) return (await accepts(address, signal)) ? ACCEPTED : undefined;
  return new Promise<number | undefined>((resolve) => {
    const headers = { host, 'x-forwarded-host': host, 'x-forwarded-proto': 'http', 'user-agent': 'shiponce-health' };
    request(`http://${address}${pathOf(service)}`, { headers, signal, agent: false }, (response) => {
      resolve(response.statusCode);
      response.destroy();
    })
      .on('error', () => resolve(undefined))
      .end();
  });
}

/** Docker's proxy on 127.0.0.1 takes every connection, and hangs up without a word if nothing listens behind it. */
function accepts(address: string, signal: AbortSignal): Promise<boolean> {
  const host = address.slice(0, address.lastIndexOf(':'));
  const socket = connect({ host, port: Number(portOf(address)), signal });
  return new Promise<boolean>((resolve) => {
    socket.on('error', () => resolve(false)).on('close', () => resolve(false));
    socket.on('data', () => resolve(true));
    socket.on('connect', () =>
      host === '127.0.0.1' ? setTimeout(resolve, PROXY_HANGS_UP_WITHIN_MS, true) : resolve(true),
    );
  }).finally(() => socket.destroy());
}

function isUp(status: number | undefined, { healthPath }: Service): boolean {
  return status !== undefined && status < (healthPath ? 400 : 500);
}

const toldOf = (state: InstanceState) => state.told ?? state.addresses[0] ?? 'the address in HOST and PORT';
const portOf = (address: string) => address.slice(address.lastIndexOf(':') + 1);

async function inspectAlive(running: Instances, name: string, service: Service): Promise<InstanceState> {
  const state = await running.inspect(name);
  if (state?.running) return state;
  let output = '';
  if (state) for await (const text of running.output(name, { lines: 50 })) output += text;
  throw endedEarly(service, { exit: state?.exit ?? 'removed', output, told: state?.told ?? state?.addresses[0] });
}

/** How long an app may listen only elsewhere, as one that opens a metrics port first does. */
function patienceFor(listeners: Listener[], state: InstanceState, { readsPort }: Service): number {
  if (listeners.some(({ bound }) => portOf(bound) === portOf(toldOf(state)))) return 1000;
  if (readsPort === undefined) return 5000;
  return readsPort ? 45_000 : 1000;
}

/** Tries the instance's own sockets, and never a bare port number, which another program could hold. */
async function reachElsewhere(listeners: Listener[], state: InstanceState, service: Service, wait: ReadyWait) {
  const reachable = listeners.flatMap(({ bound, address }) => (address ? [{ bound, address }] : []));
  if (reachable.length === 0) throw noAnswer(listeners, state, service, wait);
  const up = [];
  for (const listener of reachable) if (await answers(listener.address, service, wait.host)) up.push(listener);
  const [first] = up;
  if (!first) return undefined;
  if (up.some(({ bound }) => portOf(bound) !== portOf(first.bound))) throw noAnswer(listeners, state, service, wait);
  wait.log(
    `The app listens on ${first.bound}, though it was told ${toldOf(state)}. It is reached there, but should use ` +
      'process.env.PORT and process.env.HOST: without containers, a fixed port makes visitors wait at each republish.\n',
  );
  return up.filter(({ bound }) => bound === first.bound).map(({ address }) => address);
}

function wrongStatus(status: number, service: Service): ShiponceError {
  const advice = service.healthPath
    ? 'It must answer 2xx or 3xx there: fix the app, or "healthPath" in shiponce.json.'
    : 'Fix the error, or set "healthPath" in shiponce.json to a path that shows it is up.';
  return new ShiponceError('health_check_failed', `The app answered ${pathOf(service)} with ${status}. ${advice}`);
}

function noAnswer(listeners: Listener[], state: InstanceState, service: Service, wait: ReadyWait): ShiponceError {
  const cause =
    listeners.length > 0
      ? `The app listens on ${listeners.map(({ bound }) => bound).join(' and ')}, but is expected on ${toldOf(state)}.`
      : `The app did not ${speaksHttp(service) ? 'answer HTTP' : 'take connections'} on ${toldOf(state)} within ${wait.timeoutSeconds} s.`;
  const advice =
    service.type === 'private'
      ? 'Make it listen on the PORT and HOST of its env, or set "port" in shiponce.json to the one that it uses.'
      : 'Make it listen on process.env.PORT and process.env.HOST.';
  return new ShiponceError('health_check_failed', `${cause} ${advice}`);
}
