import { appHost } from '../config/public-url.js';
import type { ReleasedService } from '../releases/release.js';
import { waitUntilReady } from '../runtimes/health.js';
import type { Attended, InstanceSpec, InstanceState } from '../runtimes/runtime.js';
import type { Hosting } from './hosting.js';

/** Starts an instance and waits until it is ready, returning its addresses. */
export async function startReady({ config, runtime }: Hosting, spec: InstanceSpec, attended: Attended) {
  attended.signal.throwIfAborted();
  await runtime.running.start(spec);
  const wait = { ...attended, host: appHost(config, spec.title), timeoutSeconds: config.startSeconds };
  return waitUntilReady(runtime.running, spec.name, spec.service, wait);
}

/**
 * Whether two of its versions must never run at once. Few workers are written for that, a name leads to one private
 * service, and a volume has one writer.
 */
export const runsAlone = ({ type, volumeId }: ReleasedService) => type !== 'web' || volumeId !== undefined;

/** Which leftover instances must be gone before it starts. Any of them could have its volume open. */
export const isInWayOf = (service: ReleasedService) => (instance: InstanceState) =>
  service.volumeId !== undefined || instance.service === service.name;
