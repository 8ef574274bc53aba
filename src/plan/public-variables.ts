import type { Warning } from '../contract/warnings.js';
import { BUILD_ENV_FILES, PUBLIC_NAME, publicVariablesIn, unquoted } from '../files/public-env.js';
import { withoutComments } from './mentions.js';
import type { Draft } from './plan-services.js';
import type { StepsPlan } from './recipe.js';
import { foldersUpFrom, isIn, relativeTo, type SourceFiles, within } from './source-files.js';

const PAGE_CODE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;
const NOT_BUILT =
  /(^|\/)(node_modules|dist|build|\.\w+|tests?|__tests__|e2e|scripts|supabase\/functions)\/|\.(test|spec|config|d)\.\w+$/;
const READ = /\b(?:import\.meta|process)\.env\??\.([A-Z]\w{0,100})(\s{0,20}(?:\|\||\?|&&|[=!]==))?/g;
const API_ADDRESS = /_(BACKEND|API|SERVER)(_BASE)?_URL$/;
/** The developer's own machine, and the preview that Emergent gives an app while it is being made. */
const WHERE_IT_WAS_MADE = /^https?:\/\/(localhost|127\.0\.0\.1|[\w.-]+\.emergentagent\.com)(:\d+)?(?=\/|$)/;
const MAX_FILES = 1000;

interface Reading {
  path: string;
  /** The code has another value to fall back on, or only tests for it. */
  isOptional: boolean;
}

/**
 * Looks at the public variables that each front end reads. One that holds the address of the app's own API is pointed
 * at that API, and those that have no value are named.
 */
export async function withPublicVariables(files: SourceFiles, drafts: Draft[], envNames: string[]) {
  const warnings: Warning[] = [];
  const apis = drafts.filter(({ service }) => service.type === 'web' && !service.site && service.path !== '/');
  const apiPath = apis.length === 1 ? apis[0]?.service.path : undefined;

  async function fitted(draft: Draft, recipe: StepsPlan): Promise<Draft> {
    const code = await pageCodeOf(files, draft, drafts);
    const written = await valuesOf(files, draft, recipe);
    const env: Record<string, string> = {};
    const unset: string[] = [];
    for (const [name, { path, isOptional }] of readingsIn(code)) {
      if (envNames.includes(name)) continue;
      const value = written.get(name);
      const isApi = apiPath !== undefined && API_ADDRESS.test(name);
      if (isApi && value && WHERE_IT_WAS_MADE.test(value)) env[name] = value.replace(WHERE_IT_WAS_MADE, '');
      else if (value !== undefined || isOptional) continue;
      else if (isApi) env[name] = [...code.values()].some((text) => text.includes(`}${apiPath}`)) ? '' : apiPath;
      else unset.push(`${name} (in ${path})`);
    }
    // An empty address would give way to a fallback, and one that lacks the API's path would miss it.
    for (const name of Object.keys(env))
      if (env[name] === '' && readingsIn(code).get(name)?.isOptional) delete env[name];
    if (unset.length > 0) warnings.push(unsetWarning(unset));
    if (Object.keys(env).length === 0) return draft;
    const build = recipe.build.map((step) => ({ ...step, env: { ...step.env, ...env } }));
    const note = `Setting ${Object.keys(env).join(', ')} so that the page calls this app's own API.`;
    return { ...draft, service: { ...draft.service, recipe: { ...recipe, build } }, notes: [...draft.notes, note] };
  }

  const all: Draft[] = [];
  for (const draft of drafts) {
    const { recipe, type, site } = draft.service;
    const makesPages = type === 'web' && (site || draft.plan.role === 'front' || drafts.length === 1);
    all.push(makesPages && recipe.type === 'steps' && recipe.build.length > 0 ? await fitted(draft, recipe) : draft);
  }
  return { drafts: all, warnings };
}

async function pageCodeOf(files: SourceFiles, { service: { root } }: Draft, all: Draft[]) {
  const inner = all.map(({ service }) => service.root).filter((other) => other !== root && isIn(root, other));
  const paths = files
    .without(inner)
    .below(root)
    .filter((path) => PAGE_CODE.test(path) && !NOT_BUILT.test(relativeTo(root, path)));
  return (await files.code(paths.slice(0, MAX_FILES))) ?? new Map<string, string>();
}

function readingsIn(code: Map<string, string>): Map<string, Reading> {
  const readings = new Map<string, Reading>();
  for (const [path, text] of code) {
    for (const [, name = '', fallback] of text.includes('.env') ? withoutComments(text).matchAll(READ) : []) {
      if (PUBLIC_NAME.test(name) && (readings.get(name)?.isOptional ?? true))
        readings.set(name, { path, isOptional: fallback !== undefined });
    }
  }
  return readings;
}

/** The values that the build gets from env files and from its own commands. */
async function valuesOf(files: SourceFiles, { service, plan }: Draft, recipe: StepsPlan): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const folder of foldersUpFrom(service.root).toReversed()) {
    for (const name of BUILD_ENV_FILES) {
      for (const [key, value] of publicVariablesIn(await files.text(within(folder, name))))
        values.set(key, unquoted(value));
    }
  }
  for (const { env = {} } of recipe.build) for (const [name, value] of Object.entries(env)) values.set(name, value);
  for (const [name] of (plan.commands ?? []).join('\n').matchAll(/\b[A-Z]\w{0,100}(?==)/g)) values.set(name, '');
  return values;
}

const unsetWarning = (names: string[]): Warning => ({
  code: 'variable_unset',
  message:
    `The app reads ${names.slice(0, 10).join(', ')}${names.length > 10 ? ` and ${names.length - 10} more` : ''}, which ` +
    `${names.length === 1 ? 'is' : 'are'} not set, so its page may be blank or fail. Set the project's variables and publish again.`,
});
