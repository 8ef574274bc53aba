import type { Certificate } from '../certificates/certificates.js';
import type { Config } from '../config/config.js';
import { hasPlainPreviews } from '../config/public-url.js';
import type { RouteChange } from '../routing/route.js';
import type { SourceReader } from '../sources/sources.js';
import type { Answered } from '../watch/answers.js';

/** The settings that workers get. They hold no secret. */
export function workerSettings(config: Config) {
  const { gatewayHost, gatewayPort, httpsPort, domain, publicScheme, publicPort, trustedProxies } = config;
  const { apiDomain, apiHost, apiPort, drainSeconds, holdSeconds } = config;
  const listening = { gatewayHost, gatewayPort, httpsPort, publicScheme, publicPort, trustedProxies };
  return {
    ...listening,
    domain,
    apiDomain,
    apiHost,
    apiPort,
    drainSeconds,
    holdSeconds,
    plainPreviews: hasPlainPreviews(config),
  };
}
export type WorkerSettings = ReturnType<typeof workerSettings>;

/** File descriptors of the listening sockets: HTTP, then HTTPS if it is on. */
export type Sockets = number[];

/** What the main thread asks of a worker, which serves visitors and has no database. */
export interface WorkerCalls {
  configure(settings: WorkerSettings): Promise<void>;
  /** Makes new requests to these projects wait until their next change is applied. */
  hold(projectIds: string[]): void;
  /** Once it returns, new requests follow these routes. Returns the instances that are still draining. */
  apply(changes: RouteChange[]): string[];
  /** Binds the ports, or shares sockets that are already bound. */
  listen(shared?: Sockets): Promise<Sockets>;
  forgetCertificates(): void;
  /** Asks a share of its keep-alive clients to reconnect, so that other workers can take them. */
  shed(share: number): void;
  report(): WorkerReport;
  /** Stops accepting, and resolves once its visitors have left by themselves. */
  retire(): Promise<void>;
  /** Stops accepting, ends streams, and resolves once requests in flight are done. */
  stop(): Promise<void>;
}

/** What a worker asks of the main thread. */
export interface MainCalls extends SourceReader {
  certificate(host: string, routed: boolean): Promise<Certificate | undefined>;
  challenge(host: string, token: string): Promise<string | undefined>;
  wake(projectId: string): void;
  keepAwake(projectId: string): void;
  /** Visits to this instance fail or hang. */
  suspect(instance: string): void;
  isHealthy(): Promise<boolean>;
  /** The last request or stream of a replaced instance ended. */
  drained(): void;
  warn(message: string, cause: string): void;
}

export interface WorkerReport {
  routes: number;
  connections: number;
  held: number;
  cacheBytes: number;
  /** Answers since the last report, by the first digit of their status. */
  responses: number[];
  /** The same by service, for those that are servers. */
  answered: Answered[];
  /** The share of the time since the last report in which it was working. */
  busy: number;
}

export interface GatewayStats {
  routes: number;
  workers: number;
  connections: number;
  /** Requests that wait for an app to start. */
  held: number;
  cacheBytes: number;
  /** Since the start. */
  responses: Record<'1xx' | '2xx' | '3xx' | '4xx' | '5xx', number>;
}
