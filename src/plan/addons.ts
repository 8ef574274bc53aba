import type { RuntimeName } from '../contract/release.js';
import type { Warning } from '../contract/warnings.js';
import { ShiponceError } from '../errors/error.js';
import { ADDON_NAMES, ADDONS, type AddonName, isOwnMachine } from '../releases/addons.js';
import type { Plan, PlannedService } from './plan.js';
import { SETTINGS_FILE } from './settings.js';
import { invalid } from './source-files.js';

/** True, or the image to run in place of the usual one. */
export type AddonSettings = Partial<Record<AddonName, boolean | string>>;

/** Adds a private service for each add-on, and binds the app's own services to them. */
export function withAddons(
  plan: Plan,
  settings: AddonSettings,
  context: { runtime: RuntimeName; env?: Record<string, string> },
): Plan {
  const addons = ADDON_NAMES.filter((name) => settings[name]);
  const [first] = addons;
  if (!first) return plan;
  if (context.runtime === 'process') {
    throw new ShiponceError(
      'docker_required',
      `"${first}" in ${SETTINGS_FILE} needs a Docker engine, and this server has none. Install Docker on it, or remove the line and put the address of your own ${ADDONS[first].title} in the project's env.`,
    );
  }
  if (settings.redis && settings.valkey) throw invalid(SETTINGS_FILE, 'set "redis" or "valkey", not both');
  const taken = addons.find((addon) =>
    plan.services.some(({ name, hosts }) => name === addon || hosts?.includes(addon)),
  );
  if (taken)
    throw invalid(
      SETTINGS_FILE,
      `"${taken}" adds a service of that name, and the app has one already. Remove one of them`,
    );

  const notes = [...plan.notes];
  const warnings = [...plan.warnings];
  const servers = addons.map((name): PlannedService => {
    const { title, port, volume, variables, image: usual } = ADDONS[name];
    const image = typeof settings[name] === 'string' ? settings[name] : usual;
    const names = Object.keys(variables(''));
    notes.push(`${name}: ${title}, from the image ${image}. The app finds it in ${names[0]}.`);
    warnings.push(...overridden(title, names, context.env ?? {}));
    const recipe = { type: 'image', image } as const;
    const kept = { volume, volumeNames: { [volume]: `add-on ${name}` } };
    return {
      name,
      type: 'private',
      root: '',
      port,
      ...kept,
      addon: name,
      withoutProjectEnv: true,
      launcher: { argv: [], cwd: '' },
      recipe,
      omit: [],
    };
  });
  const bound = plan.services.map((service) =>
    service.site || service.withoutProjectEnv ? service : { ...service, addons },
  );
  // An app that asks for MySQL is not given PostgreSQL for a driver that it also lists.
  const database = plan.database ?? (settings.mysql ? false : undefined);
  return { ...plan, services: [...bound, ...servers], database, notes, warnings };
}

function overridden(title: string, names: string[], env: Record<string, string>): Warning[] {
  const own = names.filter((name) => /_(URL|URI|HOST|PASSWORD)$/.test(name) && env[name] && !isOwnMachine(env[name]));
  const message = `The project's env sets ${own.join(', ')}, so the app gets that in place of its ${title}'s. To use this ${title}, remove it from the env.`;
  return own.length > 0 ? [{ code: 'addon_overridden', message }] : [];
}
