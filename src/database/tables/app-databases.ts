/** A project's PostgreSQL database. The row comes before the database and its roles, and goes after them. */
interface AppDatabases {
  project_id: string;
  /** Of the database and of its owner. It is random, as every app can list the names in the cluster. */
  name: string;
  /** 1 once the database has existed. From then on a missing one is an error, and is never made anew. */
  made: number;
  created_at: number;
}

export interface AppDatabaseTables {
  app_databases: AppDatabases;
}
