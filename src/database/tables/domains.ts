/** Gateways route a domain once `verified_at` is set. */
interface Domains {
  name: string;
  project_id: string;
  proof: string;
  verified_at: number | null;
  created_at: number;
}

export interface DomainTables {
  domains: Domains;
}
