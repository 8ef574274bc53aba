import type { Candidate } from '../build/build-release.js';
import { workOf } from '../build/work.js';
import type { Claim } from '../claim/claim.js';
import { freshWrites } from '../data/files/collect.js';
import { markReady, tenantOf } from '../data/files/writers.js';
import { ownerOf } from '../data/volumes.js';
import { ShiponceError } from '../errors/error.js';
import { together } from '../files/together.js';
import { excerptOf } from '../logs/buffer.js';
import { ServiceLog } from '../logs/service-log.js';
import type { ReleasedService } from '../releases/release.js';
import { clearRuns } from '../runs/clear.js';
import { runReleaseCommand } from '../runs/release-command.js';
import { labelOf } from '../runtimes/commands.js';
import type { InstanceSpec, InstanceState } from '../runtimes/runtime.js';
import { type Deployed, serviceNamed, specOf } from '../supervise/deployed.js';
import { endInstance } from '../supervise/end-instance.js';
import type { Hosting } from '../supervise/hosting.js';
import { readOutput } from '../supervise/instances.js';
import { GRACE_SECONDS, type Retirement } from '../supervise/retirement.js';
import { startReady } from '../supervise/start.js';
import type { Changes } from './changes.js';
import { withFreshWrites, withVolumes } from './live-files.js';
import { holderOfPort, pauseLive } from './make-way.js';
import { register, withdraw } from './rows.js';

/** The steps by which one try brings up the new instances of a release. */
export class Rollout {
  /** Of the instances that are ready, by name. */
  readonly addresses = new Map<string, string[]>();
  /** The names of the live services that were stopped, and the owners of the data that this deployment has to itself. */
  readonly #stopped = new Set<string>();
  readonly #cleared = new Set<string>();
  /** By service: the starts and the release commands that have begun. */
  readonly #starts = new Map<string, Promise<void>>();
  readonly #commands = new Map<string, Promise<void>>();

  constructor(
    private readonly hosting: Hosting,
    private readonly retirement: Retirement,
    private readonly claim: Claim<string>,
    private readonly next: Deployed,
    private readonly changes: Changes,
  ) {}

  /** Records the release and the instances to come, and moves the deployment on to `releasing`. */
  register(record: Candidate['record']): Promise<void> {
    const specs = this.changes.toStart.map((service) => this.#specOf(service));
    return this.claim.built(this.next.release.id, async (tx) => {
      await record?.(tx);
      await register(tx, this.claim, this.hosting.runtime.scope, specs);
    });
  }

  /** Stops live services that cannot run beside the incoming ones, and the leftovers of either. */
  async makeWay(outgoing: ReleasedService[], incoming: ReleasedService[]): Promise<void> {
    const names = [...outgoing, ...incoming].map(({ name }) => name);
    if (names.length > 0) await this.#stop(outgoing, (instance) => names.includes(instance.service));
  }

  /**
   * Stops the outgoing services whose folder has data, as files have one writer, and so moves that into volumes. It
   * does nothing for a folder that it has seen to before, and tells whether it stopped any.
   */
  async makeWayForData(
    live: Deployed | undefined,
    outgoing: ReleasedService[],
    incoming: ReleasedService[],
  ): Promise<boolean> {
    const { hosting, claim, next } = this;
    const isOpen = (service: ReleasedService) => !this.#cleared.has(ownerOf(service));
    const stored = [
      ...(await withVolumes(hosting, next, incoming)),
      ...(live ? await withVolumes(hosting, live, outgoing) : []),
    ];
    const fresh = await withFreshWrites(hosting, claim, outgoing.filter(isOpen));
    const owners = [...new Set([...stored, ...fresh].filter(isOpen).map(ownerOf))];
    if (owners.length === 0) return false;
    for (const owner of owners) this.#cleared.add(owner);
    // Before anything is stopped, so that no visitor waits for a run.
    await clearRuns(hosting, claim, owners);
    // Without containers, files cannot leave an artifact's folder while any service runs in it.
    const sharesFolder = ({ artifact }: ReleasedService) =>
      hosting.runtime.name === 'process' && fresh.some((each) => each.artifact.id === artifact.id);
    const stopping = outgoing.filter((service) => owners.includes(ownerOf(service)) || sharesFolder(service));
    // Any leftover could have the files open.
    await this.#stop(stopping, () => true);
    return stopping.length > 0;
  }

  /** Those of the outgoing services that still run. */
  stillRunning = (outgoing: ReleasedService[]) => outgoing.filter(({ name }) => !this.#stopped.has(name));

  async #stop(outgoing: ReleasedService[], isInWay: (instance: InstanceState) => boolean): Promise<void> {
    const running = this.stillRunning(outgoing);
    for (const service of running) {
      this.#logOf(service).log(`${reasonToStop(service)}\n`);
      this.#stopped.add(service.name);
    }
    await pauseLive(
      this.hosting,
      this.claim,
      running.map(({ name }) => name),
    );
    await this.retirement.retireAtOnce(this.claim.projectId, this.claim.signal, isInWay);
  }

  /** Ends new instances that lack their folder's files. What they wrote as they started gives way to any other copy. */
  async takeBack(services: ReleasedService[], wanted: (service: ReleasedService) => boolean): Promise<void> {
    await together(services, { signal: this.claim.signal }, async (service) => {
      const { name } = this.#specOf(service);
      this.addresses.delete(name);
      this.#starts.delete(service.name);
      await markReady(this.hosting.database, name, null);
      await endInstance(this.hosting, name, service.type === 'web' ? 1 : GRACE_SECONDS, wanted(service));
    });
  }

  /** The new instances that made files as they started, which the other services of their folder cannot see. */
  async withUnsharedFiles(services: ReleasedService[]): Promise<ReleasedService[]> {
    const sharing = services.filter((service) =>
      this.next.release.services.some(
        (other) => other !== service && !other.site && ownerOf(other) === ownerOf(service),
      ),
    );
    if (sharing.length === 0) return [];
    const names = sharing.map((service) => this.#specOf(service).name);
    const fresh = await freshWrites(this.hosting, this.claim.projectId, ({ name }) => names.includes(name));
    return sharing.filter(({ name }) =>
      fresh.some(({ writer, paths, shared }) => writer.service.name === name && paths.length > 0 && !shared),
    );
  }

  /** Runs it once, however often it is asked for. */
  runReleaseCommand(service: ReleasedService): Promise<void> {
    return once(this.#commands, service.name, () => this.#runReleaseCommand(service));
  }

  /** Starts or runs what a service waits for, whether or not its turn has come. */
  async #prepareFor({ after = [] }: ReleasedService, signal: AbortSignal): Promise<void> {
    const { toStart, toPrepare, outgoing } = this.changes;
    await together(
      [...toPrepare, ...toStart].filter(({ name }) => after.includes(name)),
      { signal },
      async (other, signal) => {
        if (other.type === 'job') return this.runReleaseCommand(other);
        if (other.type === 'worker')
          await this.makeWay(
            outgoing.filter(({ name }) => name === other.name),
            [other],
          );
        await this.start([other], signal);
      },
    );
  }

  /** Whether it waits for a release command, directly or through other services. */
  waitsForJob(service: ReleasedService): boolean {
    const awaited = new Set(service.after);
    const { services } = this.next.release;
    for (const name of awaited) for (const each of serviceNamed(this.next, name)?.after ?? []) awaited.add(each);
    return services.some(({ name, type }) => type === 'job' && awaited.has(name));
  }

  async #runReleaseCommand(service: ReleasedService): Promise<void> {
    const { releaseCommand: command } = service;
    if (!command) return;
    await this.#prepareFor(service, this.claim.signal);
    const output = this.#logOf(service);
    output.log(`Running the release command.\n$ ${labelOf(command)}\n`);
    const job = { next: this.next, service, command, name: this.#specOf(service, 'c').name, log: output.log };
    await output.during(() => runReleaseCommand(this.hosting, this.claim, job));
  }

  /** Starts those that are not started yet side by side, each after what it waits for, and resolves once all are ready. */
  start(services: ReleasedService[], signal = this.claim.signal): Promise<void> {
    return together(services, { signal }, (service, signal) =>
      once(this.#starts, service.name, async () => {
        await this.#prepareFor(service, signal);
        await this.#startNow(service, signal);
      }),
    );
  }

  #startNow(service: ReleasedService, signal: AbortSignal): Promise<void> {
    return this.#explaining(service, async (spec, log) => {
      const tenant = tenantOf(spec.projectId, this.next.release, service);
      const start = () => startReady(this.hosting, tenant, spec, { signal, log, warn: this.claim.warn });
      log('Starting the app.\n');
      const addresses = await start().catch(async (error) => {
        const holder = await holderOfPort(this.hosting, this.claim, error);
        if (holder === undefined) throw error;
        log('The app needs the port of its previous version, so visitors are held while its instance is replaced.\n');
        this.#stopped.add(holder);
        await pauseLive(this.hosting, this.claim, [holder]);
        await this.retirement.retireAtOnce(spec.projectId, signal, (instance) => instance.service === holder);
        return start();
      });
      log(service.type === 'worker' ? 'The worker stays up.\n' : 'The app answers.\n');
      this.addresses.set(spec.name, addresses);
    });
  }

  addressesByService(): Map<string, string[]> {
    return new Map(
      this.changes.toStart.map((service) => [service.name, this.addresses.get(this.#specOf(service).name) ?? []]),
    );
  }

  /** One that was ready early may have ended while the others started. */
  async confirmRunning(): Promise<void> {
    if (this.changes.toStart.length < 2) return;
    await together(this.changes.toStart, { signal: this.claim.signal }, (service) =>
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
    const { database } = this.hosting;
    const names = await withdraw(database, this.claim);
    await Promise.all(
      this.changes.toStart.map(async (service) => {
        const { name } = this.#specOf(service);
        // One that is ready and runs alone may be in the middle of a job or a write.
        const runsAlone = service.type !== 'web' || this.#cleared.has(ownerOf(service));
        const grace = this.addresses.has(name) && runsAlone ? GRACE_SECONDS : 1;
        if (names.includes(name)) await endInstance(this.hosting, name, grace, service.type !== 'web');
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

function once(begun: Map<string, Promise<void>>, name: string, work: () => Promise<void>): Promise<void> {
  const result = begun.get(name) ?? work();
  begun.set(name, result);
  return result;
}

function reasonToStop({ type }: ReleasedService): string {
  if (type === 'worker') return 'Stopping the previous version first, so that two never run at once.';
  const reason = type === 'private' ? 'Others reach it by name' : 'The app keeps files';
  return `${reason}, so visitors are held while its instance is replaced.`;
}
