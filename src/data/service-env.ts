import { DATABASE_PASSWORD_PREFIX } from '../logs/filter.js';
import { ADDONS, type AddonName, isOwnMachine } from '../releases/addons.js';
import type { Container, Service } from '../releases/service.js';
import type { InstanceSpec, Runtime } from '../runtimes/runtime.js';
import type { Keyring } from '../secrets/keyring.js';

/** A service as a release stores it. What a compose file says of its container may hold secrets. */
export function sealed<S extends Service>(keyring: Keyring, { container, ...service }: S): Omit<S, 'container'> {
  if (!container) return service;
  return { ...service, sealed: { text: keyring.seal(JSON.stringify(container)), digest: keyring.digest(container) } };
}

/** A spec with all that is kept out of releases: its container's settings, and its add-ons' passwords. */
export function unsealed<Spec extends InstanceSpec>(keyring: Keyring, spec: Spec): Spec {
  const { sealed, addon, addons = [], withoutProjectEnv } = spec.service;
  // Like a PostgreSQL password, it comes from the secret key, and has the shape by which logs mask it.
  const passwordOf = (name: AddonName) =>
    DATABASE_PASSWORD_PREFIX + keyring.digest(['add-on', spec.projectId, name]).slice(0, 32);
  const container: Container | undefined = addon
    ? ADDONS[addon].container(passwordOf(addon))
    : sealed && JSON.parse(keyring.open(sealed.text));

  const env = withoutProjectEnv ? {} : { ...spec.env };
  for (const [name, value] of addons.flatMap((each) => Object.entries(ADDONS[each].variables(passwordOf(each)))))
    if (!env[name] || isOwnMachine(env[name])) env[name] = value;
  return { ...spec, env: { ...env, ...container?.env }, service: { ...spec.service, container } };
}

/** The runtime, which opens and binds those at each start and stores them nowhere. */
export function withServiceEnv(runtime: Runtime, keyring: Keyring): Runtime {
  const { running } = runtime;
  const open = <Spec extends InstanceSpec>(spec: Spec) =>
    spec.service.sealed || spec.service.addon || spec.service.addons ? unsealed(keyring, spec) : spec;
  return {
    ...runtime,
    running: {
      ...running,
      start: async (spec) => running.start(open(spec)),
      run: async (execution, command) => running.run(open(execution), command),
    },
  };
}
