import type { Warning } from '../contract/warnings.js';
import { withAddons } from './addons.js';
import { type ComposeChoice, planWithCompose } from './formats/compose/choose.js';
import { findServices } from './layouts/find-services.js';
import type { Layout } from './layouts/layout.js';
import { leftOver } from './layouts/left-over.js';
import { partsBelow } from './layouts/parts.js';
import { withOmissions } from './omit.js';
import type { Plan } from './plan.js';
import { type Draft, planServices } from './plan-services.js';
import { withPublicVariables } from './public-variables.js';
import { readSettings, SETTINGS_FILE, type Services, type Settings } from './settings.js';
import { isIn, type SourceFiles, shown } from './source-files.js';

export interface PlanContext extends ComposeChoice {
  /** The names of the project's variables. */
  envNames: string[];
}

/** Decides what a source is, from its manifest and its files' text. It runs none of the source's code. */
export async function planApp(files: SourceFiles, context: PlanContext): Promise<Plan> {
  const settings = await readSettings(files);
  const { own, services, database, compose, addons } = settings;
  const byFolders = () => planFolders(files, context, settings);
  const isDescribed = compose === false || services || Object.keys(own).length > 0;
  const plan = await (isDescribed ? byFolders() : planWithCompose(files, compose, context, byFolders));
  return withAddons({ ...plan, database: database ?? plan.database }, addons, context);
}

async function planFolders(files: SourceFiles, context: PlanContext, settings: Settings): Promise<Plan> {
  const { own, services: declared, database, addons } = settings;
  const layout: Layout = declared
    ? { services: declared, notes: [], warnings: [] }
    : await findServices({ files, ...context }, own);
  const planned = await planServices(files, layout.services, context.runtime);
  const { drafts, warnings: unset } = await withPublicVariables(files, planned, context.envNames);

  const notes = [...layout.notes, ...describe(drafts)];
  if (!declared && JSON.stringify(Object.values(layout.services)) !== JSON.stringify([own])) {
    notes.push(`This ${SETTINGS_FILE} would say the same:\n${asFile(layout.services, { database, ...addons })}`);
  }
  const warnings = [
    ...layout.warnings,
    ...drafts.flatMap(({ plan }) => plan.warnings ?? []),
    ...unset,
    ...(await leftOver(files, drafts)),
  ];
  if (declared || own.root) warnings.push(...(await backEndsLeftOut(files, drafts, context, own.root)));
  return { services: await withOmissions(files, drafts), database, notes, warnings };
}

/** Settings say which folders to publish. A back end in another one is still worth a word, as a page may need it. */
async function backEndsLeftOut(files: SourceFiles, drafts: Draft[], { runtime }: PlanContext, searched?: string) {
  const used = drafts.flatMap(({ service, plan }) =>
    service.site && !service.root ? [] : [service.root, ...(plan.uses ?? [])],
  );
  if (drafts.some(({ plan, service }) => service.type === 'web' && !service.site && plan.role !== 'front')) return [];
  return (await partsBelow(files, '', runtime))
    .filter(
      ({ root, role }) =>
        role === 'back' &&
        !used.some((each) => each && (isIn(each, root) || isIn(root, each))) &&
        !(searched && isIn(searched, root)),
    )
    .map(
      ({ root }): Warning => ({
        code: 'part_not_run',
        message: `${root}/ holds a back end that ${SETTINGS_FILE} does not name, so it is not published. To publish it too, list it under "services" there, with a "path".`,
      }),
    );
}

function describe(drafts: Draft[]): string[] {
  const [first] = drafts;
  if (drafts.length === 1 && first?.service.path === '/') return first.notes;
  return drafts.flatMap(({ service, notes }) => {
    const { name, type, root, path, morePaths = [], schedule, site, recipe } = service;
    const what = schedule
      ? `runs at "${schedule.cron}" (${schedule.timeZone})`
      : type === 'web'
        ? `${site ? 'a site' : 'a server'} at ${[path, ...morePaths].join(', ')}`
        : `a ${type === 'private' ? 'private service' : type}`;
    return [
      `${name}: ${what}${recipe.type === 'image' ? '' : `, from ${shown(root)}`}.`,
      ...notes.map((note) => `  ${note}`),
    ];
  });
}

/** With a line for each service. */
function asFile(services: Services, others: object): string {
  const lines = Object.entries(services).map(
    ([name, settings]) => `    "${name}": ${JSON.stringify(settings, null, 1).replace(/\n */g, ' ')}`,
  );
  const more = Object.entries(others)
    .map(([name, value]) => (value === undefined ? '' : `,\n  "${name}": ${JSON.stringify(value)}`))
    .join('');
  return `{\n  "services": {\n${lines.join(',\n')}\n  }${more}\n}`;
}
