import { setTimeout as delay } from 'node:timers/promises';
import { appHost } from '../config/public-url.js';
import type { Warning } from '../contract/warnings.js';
import { attach } from '../data/files/attach.js';
import { FILE_CLOCK_MS, markReady, type Tenant } from '../data/files/writers.js';
import { waitUntilReady } from '../runtimes/health.js';
import type { Attended, InstanceSpec } from '../runtimes/runtime.js';
import type { Hosting } from './hosting.js';

/** Starts an instance with its kept files and waits until it is ready, returning its addresses. */
export async function startReady(
  hosting: Hosting,
  tenant: Tenant,
  spec: InstanceSpec,
  { warn, ...attended }: Attended & { warn?(warning: Warning): void },
) {
  const { config, database, runtime } = hosting;
  attended.signal.throwIfAborted();
  const { kept } = await attach(hosting, tenant, { name: spec.name, purpose: 'instance', warn });
  attended.signal.throwIfAborted();
  await runtime.running.start({ ...spec, kept });
  const wait = { ...attended, host: appHost(config, spec.title), timeoutSeconds: config.startSeconds };
  const addresses = await waitUntilReady(runtime.running, spec.name, spec.service, wait);
  // No file that a visitor causes may be stamped with an earlier time than this.
  await Promise.all([markReady(database, spec.name, Date.now()), delay(FILE_CLOCK_MS)]);
  return addresses;
}
