import type { Generated, Selectable } from 'kysely';

/** The running copy of a service. Gateways route to the rows of a project's `live_id`. */
interface Instances {
  id: string;
  project_id: string;
  /** A promotion passes the row of an unchanged service on to the new deployment. */
  deployment_id: string;
  service: string;
  /** Of the try that registered it. Until the promotion, the row counts only while that try has the claim. */
  fence: Generated<number>;
  /** The runtime's name for it, new at each start. Null while nothing should run. */
  name: string | null;
  /** `Runtime.scope` of the place where it runs. */
  scope: string;
  /**
   * Gateways proxy to `ready` and hold requests in every other state. `down` is started again at `due_at`. A gateway
   * wakes `asleep` by making it `down` and due now. `paused` has made way for a new version that cannot run beside it.
   */
  state: 'starting' | 'ready' | 'down' | 'asleep' | 'paused';
  /** JSON array of `host:port`. */
  addresses: Generated<string>;
  /** Crashes and failed starts in a row. */
  failures: Generated<number>;
  /** The orchestrator that is restarting it. */
  keeper: string | null;
  due_at: number | null;
  ready_at: number | null;
  /** Kept fresh by gateways for projects that may sleep, while requests come or stay open. */
  last_request_at: number | null;
  /** Set by a gateway whose visits to it fail or hang, until an orchestrator has looked. */
  suspected_at: number | null;
  /** The masked end of the output of the instance before. */
  last_output: string | null;
}

/** The `route_clock` value of each project's last change. It outlives the project, so that gateways see deletions. */
interface RouteChanges {
  project_id: string;
  version: number;
}

/** One row for each gateway, written at least every `GATEWAY_BEAT_MS` and removed at a clean stop. */
interface Gateways {
  id: string;
  /** Every change up to this one is in effect for new requests. */
  version: number;
  /** JSON array: names of instances that are no longer routed to and still have requests or streams open. */
  draining: string;
  seen_at: number;
  /** Equal to `seen_at` once an orchestrator has waited for it in vain, so that no other publish has to. */
  silent_since: number | null;
}

export interface RoutingTables {
  instances: Instances;
  route_clock: { id: number; version: number };
  route_changes: RouteChanges;
  gateways: Gateways;
}

export type InstanceRow = Selectable<Instances>;
