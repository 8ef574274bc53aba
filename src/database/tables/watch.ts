import type { Selectable } from 'kysely';
import type { Incident } from '../../contract/incidents.js';

/** A spell of trouble in one live service. Whatever follows closely joins it, so that it is announced once. */
interface Incidents {
  id: string;
  project_id: string;
  deployment_id: string;
  service: string;
  kind: Incident['kind'];
  /** How the app ended, or how many requests failed. */
  detail: string;
  /** JSON: the requests that failed as it began. */
  requests: string;
  /** Masked. */
  output: string;
  started_at: number;
  last_at: number;
  /** Set in the transaction that writes its event and email. */
  announced_at: number | null;
}

/** Equal requests that one gateway saw fail at about the same time. Only a project's newest rows are kept. */
interface FailedRequests {
  id: string;
  project_id: string;
  deployment_id: string;
  service: string;
  method: string;
  path: string;
  status: number;
  count: number;
  failed_at: number;
}

export interface WatchTables {
  incidents: Incidents;
  failed_requests: FailedRequests;
}

export type IncidentRow = Selectable<Incidents>;
