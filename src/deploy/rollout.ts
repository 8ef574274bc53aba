import type { Candidate } from '../build/build-release.js';
import { workOf } from '../build/work.js';
import type { Claim } from '../claim/claim.js';
import { ShiponceError } from '../errors/error.js';
import { together } from '../files/together.js';
import { excerptOf } from '../logs/buffer.js';
import { ServiceLog } from '../logs/service-log.js';
import type { ReleasedService } from '../releases/release.js';
import { runReleaseCommand } from '../runs/release-command.js';
import { labelOf } from '../runtimes/commands.js';
import type { InstanceSpec } from '../runtimes/runtime.js';
import { type Deployed, specOf } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';
import { readOutput } from '../supervise/instances.js';
import { GRACE_SECONDS, type Retirement } from '../supervise/retirement.js';
import { isInWayOf, runsAlone, startReady } from '../supervise/start.js';
import { holderOfPort, pauseLive } from './make-way.js';
import { register, withdraw } from './rows.js';

/** The steps by which one try brings up the new instances of a release. */
export class Rollout {
  /** Of the instances that are ready, by name. */
  readonly addresses = new Map<string, string[]>();

  constructor(
    private readonly hosting: Hosting,
    private readonly retirement: Retirement,
    private readonly claim: Claim<string>,
    private readonly next: Deployed,
    private readonly toStart: ReleasedService[],
  ) {}

  /** Records the release and the instances to come, and moves the deployment on to `releasing`. */
  register(record: Candidate['record']): Promise<void> {
    const specs = this.toStart.map((service) => this.#specOf(service));
    return this.claim.built(this.next.release.id, async (tx) => {
      await record?.(tx);
      await register(tx, this.claim, this.hosting.runtime.scope, specs);
    });
  }

  /** Stops live services that cannot run beside the incoming ones, and any leftover that is in the way of those. */
  async makeWay(outgoing: ReleasedService[], incoming: ReleasedService[]): Promise<void> {
    for (const service of outgoing) this.#logOf(service).log(`${reasonToStop(service)}\n`);
    const names = outgoing.map(({ name }) => name);
    await pauseLive(this.hosting, this.claim, names);
    if (outgoing.length + incoming.length === 0) return;
    await this.retirement.retireAtOnce(
      this.claim.projectId,
      this.claim.signal,
      (instance) => names.includes(instance.service) || incoming.some((service) => isInWayOf(service)(instance)),
    );
  }

  async runReleaseCommand(service: ReleasedService): Promise<void> {
    const { releaseCommand: command } = service;
    if (!command) return;
    const output = this.#logOf(service);
    output.log(`Running the release command.\n$ ${labelOf(command)}\n`);
    const job = { next: this.next, service, command, name: this.#specOf(service, 'c').name, log: output.log };
    await output.during(() => runReleaseCommand(this.hosting, this.claim, job));
  }

  /** Starts them side by side, and resolves once all are ready. */
  start(services: ReleasedService[]): Promise<void> {
    return together(services, { signal: this.claim.signal }, (service, signal) =>
      this.#explaining(service, async (spec, log) => {
        const start = () => startReady(this.hosting, spec, { signal, log });
        log('Starting the app.\n');
        const addresses = await start().catch(async (error) => {
          const holder = await holderOfPort(this.hosting, this.claim, error);
          if (holder === undefined) throw error;
          log('The app needs the port of its previous version, so visitors are held while its instance is replaced.\n');
          await pauseLive(this.hosting, this.claim, [holder]);
          await this.retirement.retireAtOnce(spec.projectId, signal, (instance) => instance.service === holder);
          return start();
        });
        log(service.type === 'worker' ? 'The worker stays up.\n' : 'The app answers.\n');
        this.addresses.set(spec.name, addresses);
      }),
    );
  }

  /** One that was ready early may have ended while the others started. */
  async confirmRunning(): Promise<void> {
    if (this.toStart.length < 2) return;
    await together(this.toStart, { signal: this.claim.signal }, (service) =>
      this.#explaining(service, async ({ name }) => {
        const state = await this.hosting.runtime.running.inspect(name);
        if (state?.running) return;
        throw new ShiponceError(
          'start_failed',
          `The app ended (${state?.exit ?? 'removed'}) while the other services were starting. It must keep running.`,
        );
      }),
    );
  }

  /** Ends what this try has started. The supervisor then brings back what made way for it. */
  async withdraw(): Promise<void> {
    const { database, runtime } = this.hosting;
    const names = await withdraw(database, this.claim);
    await Promise.all(
      this.toStart.map(async (service) => {
        const { name } = this.#specOf(service);
        // One that is ready and runs alone may be in the middle of a job or a write.
        const grace = this.addresses.has(name) && runsAlone(service) ? GRACE_SECONDS : 1;
        if (names.includes(name)) await runtime.running.stop(name, grace);
      }),
    );
    database.announce('instances');
  }

  /** If the work fails, the error names the service and ends with its instance's output. */
  #explaining(service: ReleasedService, work: (spec: InstanceSpec, log: ServiceLog['log']) => Promise<void>) {
    const spec = this.#specOf(service);
    const output = this.#logOf(service);
    return output.during(() =>
      work(spec, output.log).catch(async (error) => {
        if (!(error instanceof ShiponceError) || error.extra.service !== undefined) throw error;
        const printed = await readOutput(this.hosting.runtime.running, spec.name, spec.env);
        output.log(printed);
        const ending = printed ? `Last output:\n${excerptOf(printed)}` : 'The app printed nothing.';
        throw new ShiponceError(error.code, `${error.message}\n\n${ending}`, error.extra);
      }),
    );
  }

  #specOf(service: ReleasedService, kind = 's'): InstanceSpec {
    const { name } = workOf(this.claim, kind + this.next.release.services.indexOf(service));
    return specOf(this.next, service, name);
  }

  #logOf({ name }: ReleasedService): ServiceLog {
    return new ServiceLog(this.claim, this.next.release.services.length > 1 ? [name] : []);
  }
}

function reasonToStop({ type }: ReleasedService): string {
  if (type === 'worker') return 'Stopping the previous version first, so that two never run at once.';
  const reason = type === 'private' ? 'Others reach it by name' : 'The app has a volume';
  return `${reason}, so visitors are held while its instance is replaced.`;
}
