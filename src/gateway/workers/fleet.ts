import { availableParallelism } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../errors/error.js';
import type { Answered } from '../../watch/answers.js';
import { type GatewayStats, type MainCalls, type Sockets, type WorkerReport, workerSettings } from '../protocol.js';
import { Follower, type FollowerDeps } from './follower.js';
import { createScaling } from './scaling.js';
import { type RunningWorker, spawnProcess, spawnThread } from './spawn.js';

const LOOK_MS = 500;
const DEFAULT_MAX_WORKERS = 8;
const SHED_SHARE = 0.3;

interface Member {
  worker: RunningWorker;
  /** Whether it takes new connections. */
  accepting: boolean;
  report?: WorkerReport;
}

/** The workers of one gateway: always one, and more while that one is short of CPU. */
export class Fleet {
  readonly #members = new Set<Member>();
  readonly #responses = { '1xx': 0, '2xx': 0, '3xx': 0, '4xx': 0, '5xx': 0 };
  readonly #stopping = new AbortController();
  readonly #maxWorkers: number;
  readonly #follower: Follower;
  #first?: Member;
  #sockets: Sockets = [];

  constructor(
    private readonly main: Omit<MainCalls, 'drained'>,
    private readonly deps: FollowerDeps & { onAnswered(answered: Answered[]): void },
  ) {
    this.#follower = new Follower(deps);
    this.#maxWorkers = deps.config.gatewayWorkers ?? Math.min(availableParallelism(), DEFAULT_MAX_WORKERS);
  }

  async start(): Promise<void> {
    this.#first = await this.#add(spawnThread);
    void this.#follower.follow(this.#stopping.signal);
    void this.#supervise();
  }

  state() {
    return this.#follower.state();
  }

  forgetCertificates(): void {
    for (const { worker } of this.#members) void worker.calls.forgetCertificates();
  }

  stats(): GatewayStats {
    const reports = [...this.#members].flatMap((member) => member.report ?? []);
    const sum = (key: 'connections' | 'held' | 'cacheBytes') => reports.reduce((total, one) => total + one[key], 0);
    return {
      routes: this.#first?.report?.routes ?? 0,
      workers: this.#members.size,
      connections: sum('connections'),
      held: sum('held'),
      cacheBytes: sum('cacheBytes'),
      responses: { ...this.#responses },
    };
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.allSettled([...this.#members].map(({ worker }) => worker.calls.stop().finally(worker.kill)));
  }

  async #add(spawn: (main: MainCalls) => RunningWorker): Promise<Member> {
    const worker: RunningWorker = spawn({
      ...this.main,
      drained: () => void this.#follower.readDraining(worker).catch(() => {}),
    });
    const member: Member = { worker, accepting: true };
    try {
      await worker.calls.configure(workerSettings(this.deps.config));
      this.#stopping.signal.throwIfAborted();
      this.#members.add(member);
      void worker.ended.then(() => this.#members.delete(member));
      await this.#follower.join(worker);
      const sockets = await worker.calls.listen(worker.sockets);
      if (!worker.sockets) this.#sockets = sockets;
      member.report = await worker.calls.report();
    } catch (error) {
      await worker.kill();
      throw error;
    }
    return member;
  }

  async #supervise(): Promise<void> {
    const { signal } = this.#stopping;
    const decide = createScaling(this.#maxWorkers);
    while (!signal.aborted) {
      try {
        await delay(LOOK_MS, undefined, { signal });
        if (!(this.#first && this.#members.has(this.#first))) await this.#startOver();
        await Promise.all([...this.#members].map((member) => this.#look(member)));
        if (signal.aborted) return;
        const accepting = [...this.#members].filter((member) => member.accepting);
        const decision = decide(accepting.map((member) => member.report?.busy ?? 0));
        if (decision === 'grow') await this.#grow();
        else if (decision === 'shrink') this.#retire(accepting.at(-1));
        else if (decision) void accepting[decision.shedFrom]?.worker.calls.shed(SHED_SHARE);
      } catch (error) {
        if (!signal.aborted) this.deps.logger.warn({ cause: messageOf(error) }, 'A gateway worker does not answer');
      }
    }
  }

  async #look(member: Member): Promise<void> {
    member.report = await member.worker.calls.report();
    this.deps.onAnswered(member.report.answered);
    for (const digit of [1, 2, 3, 4, 5] as const) this.#responses[`${digit}xx`] += member.report.responses[digit] ?? 0;
  }

  async #grow(): Promise<void> {
    // Windows gives sockets no file descriptor to share.
    if (this.#sockets.some((fd) => fd < 0)) return;
    // Retired workers stay for as long as their WebSockets do, and must not pile up.
    if (this.#members.size >= 2 * this.#maxWorkers) return;
    await this.#add((main) => spawnProcess(main, this.#sockets));
    this.deps.logger.info({ workers: this.#members.size }, 'The gateway added a worker');
  }

  #retire(member: Member | undefined): void {
    if (!member || member === this.#first) return;
    member.accepting = false;
    void member.worker.calls.retire().then(member.worker.kill, member.worker.kill);
  }

  /** The first worker owned the sockets, and they cannot be bound again while another holds a copy. */
  async #startOver(): Promise<void> {
    await Promise.all([...this.#members].map(({ worker }) => worker.kill()));
    this.#first = await this.#add(spawnThread);
  }
}
