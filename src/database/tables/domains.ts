import type { Generated } from 'kysely';

/** Gateways route a domain once `verified_at` is set. */
interface Domains {
  name: string;
  project_id: string;
  proof: string;
  verified_at: number | null;
  created_at: number;
}

/** One row for each host name that ACME was asked for. The row is also the lock on its order. */
interface Certificates {
  host: string;
  /** PEM. */
  chain: string | null;
  /** Sealed PEM. */
  private_key: string | null;
  expires_at: number | null;
  /** When the next order may start: the renewal, the end of a back-off, or the end of a running order's lease. */
  due_at: number;
  /** Guards every write of the running order. */
  order_id: string | null;
  challenge_token: string | null;
  challenge_answer: string | null;
  /** Failed orders in a row. */
  failures: Generated<number>;
  failed_at: number | null;
  error: string | null;
  /** The `certificate_clock` value when the last order ended. */
  version: Generated<number>;
}

export interface DomainTables {
  domains: Domains;
  certificates: Certificates;
  /** Orders that still count against an account's share of the authority's limits. */
  certificate_charges: { account_id: string; kind: 'slug' | 'domain'; expires_at: number };
  certificate_clock: { id: number; version: number };
}
