import type { ContainerInspectInfo } from 'dockerode';
import type { Service } from '../../releases/service.js';
import type { Engine } from './engine.js';
import type { Purpose } from './launch.js';

const nanoseconds = (ms = 0) => Math.round(ms) * 1e6;
/** An engine before version 25 first checks after a whole interval, which a publish would have to wait out. */
const LONGEST_INTERVAL_MS = 10_000;

/** The engine's health check for an instance: the one that its compose file gives, and else none. */
export function healthCheckOf({ config }: Engine, { container }: Service, purpose: Purpose) {
  if (!container?.check || purpose !== 'instance') return { Test: ['NONE'] };
  const { test, intervalMs = LONGEST_INTERVAL_MS, timeoutMs, retries, startMs = 0 } = container.check;
  return {
    Test: test,
    Interval: nanoseconds(Math.min(Math.max(intervalMs, 1000), LONGEST_INTERVAL_MS)),
    Timeout: nanoseconds(timeoutMs),
    Retries: retries,
    // How long a start may take is the server's to say.
    StartPeriod: nanoseconds(Math.max(startMs, config.startSeconds * 1000)),
    StartInterval: nanoseconds(500),
  };
}

/** What the check last printed, for as long as it has not passed. */
export function failingCheckOf({ State: { Health } }: ContainerInspectInfo): string | undefined {
  return Health && Health.Status !== 'healthy' ? (Health.Log?.at(-1)?.Output.trim() ?? '') : undefined;
}
