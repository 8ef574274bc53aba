import type { Env } from '../../projects/env.js';
import type { Service } from '../../releases/service.js';
import type { InstanceSpec, Runtime } from '../../runtimes/runtime.js';
import type { AppDatabases } from './app-databases.js';

/** The variables that lead a service to a database. Those that the project has set itself stay as they are. */
export function boundEnv(own: Env, { variables }: NonNullable<Service['database']>, credentials: Env): Env {
  const { DATABASE_URL: url } = credentials;
  if (!url) return own;
  return { ...credentials, ...Object.fromEntries(variables.map((name) => [name, url])), ...own };
}

/**
 * The one place where instances and commands get their database's credentials. They are looked up at each start and
 * stored nowhere, so a rollback or a restore never brings back a stale one.
 */
export function withDatabases(runtime: Runtime, databases: AppDatabases): Runtime {
  async function bound<Spec extends InstanceSpec>(spec: Spec): Promise<Spec> {
    const { database } = spec.service;
    return database ? { ...spec, env: boundEnv(spec.env, database, await databases.envOf(spec.projectId)) } : spec;
  }
  const { running } = runtime;
  return {
    ...runtime,
    running: {
      ...running,
      start: async (spec) => running.start(await bound(spec)),
      run: async (execution, command) => running.run(await bound(execution), command),
    },
  };
}
