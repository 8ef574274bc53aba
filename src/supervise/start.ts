import type { Claim } from '../claim/claim.js';
import { appHost } from '../config/public-url.js';
import { waitUntilHealthy } from '../runtimes/health.js';
import type { InstanceSpec } from '../runtimes/runtime.js';
import type { Hosting } from './hosting.js';

/** Starts an instance and waits until it answers, returning its addresses. */
export async function startHealthy(
  { config, runtime }: Hosting,
  spec: InstanceSpec,
  slug: string | null,
  { signal, log }: Pick<Claim, 'signal' | 'log'>,
): Promise<string[]> {
  signal.throwIfAborted();
  await runtime.start(spec);
  return waitUntilHealthy(runtime, spec.name, {
    host: appHost(config, slug ?? ''),
    healthPath: spec.release.healthPath,
    readsPort: spec.release.readsPort,
    timeoutSeconds: config.startSeconds,
    signal,
    log,
  });
}
