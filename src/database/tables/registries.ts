import type { Selectable } from 'kysely';

interface RegistryLogins {
  account_id: string;
  /** Its host. */
  registry: string;
  username: string;
  /** Sealed. */
  password: string;
  created_at: number;
}

export interface RegistryTables {
  registry_logins: RegistryLogins;
}

export type RegistryLoginRow = Selectable<RegistryLogins>;
