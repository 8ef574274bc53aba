import type { Warning } from '../../contract/warnings.js';
import { readPackage } from '../languages/node/package-json.js';
import type { ServiceSettings } from '../settings.js';
import { type SourceFiles, shown } from '../source-files.js';
import { type Code, namesPath, routesOf } from './app-code.js';
import { devProxyOf, type Proxied } from './dev-proxy.js';
import type { Part } from './parts.js';

const DEFAULT_PREFIX = '/api';

type Place = Pick<ServiceSettings, 'path' | 'morePaths' | 'stripPath'>;

/** The paths at which a front end expects its API, and whether its development proxy says so. */
export async function placeOfApi(files: SourceFiles, front: Part, back: Part, code: { front: Code; back: Code }) {
  const routes = routesOf(code.back);
  const proxied = await devProxyOf(files, front.root);
  // Create React App passes on every request that is not for a page, so the server's routes tell which there are.
  const proxiesAll = typeof (await readPackage(files, front.root))?.json.proxy === 'string';
  const called = proxiesAll ? routes.filter((path) => isCalled(code.front, path)).map((path) => ({ path })) : [];
  const all: Proxied[] = [...proxied, ...called];
  const main = all.find(({ rewrite }) => rewrite === 'strip') ??
    all.find(({ path }) => path === DEFAULT_PREFIX) ??
    all.find(({ path }) => path !== '/socket.io') ?? { path: DEFAULT_PREFIX };
  if ((await readPackage(files, back.root))?.needs.has('socket.io')) all.push({ path: '/socket.io' });

  const morePaths = [...new Set(all.map(({ path }) => path))].filter((path) => path !== main.path).slice(0, 20);
  const place: Place = { path: main.path };
  if (morePaths.length > 0) place.morePaths = morePaths;
  if (main.rewrite === 'strip') place.stripPath = true;

  const warnings: Warning[] = all
    .filter((each) => each.rewrite && (each !== main || each.rewrite === 'other'))
    .map(({ path }) => ({
      code: 'proxy_rewrite_ignored',
      message: `The development proxy in ${shown(front.root)} rewrites ${path}, but the API gets those requests with their paths unchanged. Make the API answer at ${path}.`,
    }));
  const paths = [main.path, ...morePaths.filter((path) => path !== '/socket.io')];
  const isNamed = paths.some((path) => namesPath(code.back, path) || namesPath(code.back, `${path.slice(1)}'`));
  if (!place.stripPath && routes.length > 0 && !isNamed) {
    warnings.push({
      code: 'api_routes_outside_path',
      message: `The API gets requests under ${main.path}, but its routes are ${routes.slice(0, 5).join(', ')}. Move them under ${main.path}, or set "stripPath" or "morePaths" for it in shiponce.json.`,
    });
  }
  return { place, isProxied: proxied.length > 0 || proxiesAll, warnings };
}

/** Whether a front end requests this path, as opposed to having a page there. */
const isCalled = (code: Code, path: string) =>
  path === DEFAULT_PREFIX ||
  [...code.values()].some((text) =>
    Array.from(text.matchAll(/\b(?:fetch|axios|get|post|put|patch|delete)\(\s*['"`](\/[\w.~-]+)/g)).some(
      ([, each]) => each === path,
    ),
  );
