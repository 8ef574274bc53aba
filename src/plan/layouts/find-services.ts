import { ONLY_SERVICE } from '../../releases/service.js';
import { baseOfHost } from '../formats/hosts.js';
import { asReplitArtifacts } from '../formats/replit-artifacts.js';
import { rootOf } from '../plan-services.js';
import { SETTINGS_FILE, type ServiceSettings } from '../settings.js';
import type { Layout, Search } from './layout.js';
import { asOneApp } from './one-app.js';
import { hasDockerfile, notRun, partAt, partsBelow } from './parts.js';
import { asHalves } from './two-halves.js';
import { withProcfileWorkers } from './workers.js';

/** Finds the services of an app whose shiponce.json lists none. `written` is what that file does say. */
export async function findServices(search: Search, written: ServiceSettings): Promise<Layout> {
  const { files, runtime } = search;
  const base = rootOf(files, written);
  const isOpen = Object.keys(written).every((key) => key === 'root') && !hasDockerfile(files, base);
  const artifacts = isOpen ? await asReplitArtifacts(search, base) : undefined;
  if (artifacts) return artifacts;

  const parts = written.image ? [] : await partsBelow(files, base, runtime);
  const whole = await partAt(files, written, [], runtime);
  const top = parts.length > 0 ? await partAt(files, written, parts, runtime) : whole;
  whole.isGuess = whole.plan?.start !== undefined && top.plan?.start === undefined;
  const halves = await asHalves(search, whole, top, parts);
  const named = halves || !isOpen || (whole.plan && !whole.plan.isSite) ? undefined : await baseOfHost(files, base);
  if (named) {
    const warnings = parts.filter(({ root }) => root !== named.root).map((part) => notRun(files, part));
    return {
      services: { [ONLY_SERVICE]: { root: named.root } },
      notes: [`The app is in ${named.root}/, as ${named.path} says.`],
      warnings,
    };
  }
  const layout = halves ?? (await asOneApp(search, whole, parts));
  if (base) layout.notes.unshift(`The app is in ${base}/, as ${SETTINGS_FILE} says.`);
  return { ...layout, services: await withProcfileWorkers(files, base, layout.services, runtime) };
}
