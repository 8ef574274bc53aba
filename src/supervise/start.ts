import type { Claim } from '../claim/claim.js';
import { appHost } from '../config/public-url.js';
import type { ServerRelease } from '../contract/release.js';
import { ONLY_SERVICE, type Service } from '../releases/service.js';
import { waitUntilReady } from '../runtimes/health.js';
import type { InstanceSpec, Work } from '../runtimes/runtime.js';
import type { Hosting } from './hosting.js';

export const serviceOf = (release?: ServerRelease): Service => ({
  ...release,
  name: ONLY_SERVICE,
  type: 'web',
  root: '',
  path: '/',
});

export const specOf = (work: Work, release: ServerRelease): InstanceSpec => ({
  ...work,
  service: serviceOf(release),
  artifact: release.artifact,
  volumeId: work.projectId,
  peers: [],
});

/** Starts an instance and waits until it answers, returning its addresses. */
export async function startHealthy(
  { config, runtime }: Hosting,
  spec: InstanceSpec,
  slug: string | null,
  { signal, log }: Pick<Claim, 'signal' | 'log'>,
): Promise<string[]> {
  signal.throwIfAborted();
  await runtime.running.start(spec);
  return waitUntilReady(runtime.running, spec.name, spec.service, {
    host: appHost(config, slug ?? ''),
    timeoutSeconds: config.startSeconds,
    signal,
    log,
  });
}
