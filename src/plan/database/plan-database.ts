import { posix } from 'node:path';
import type { Command } from '../../contract/release.js';
import type { Warning } from '../../contract/warnings.js';
import { shellWord } from '../../files/shell-word.js';
import { scriptsReachedBy } from '../languages/node/reached-scripts.js';
import type { Plan, PlannedService, Recipe } from '../plan.js';
import type { StepsPlan } from '../recipe.js';
import { SETTINGS_FILE } from '../settings.js';
import { type SourceFiles, within } from '../source-files.js';
import { type App, readApp } from './app.js';
import { MIGRATES, type Migration, migrationOf } from './migrations.js';
import { withNeonRedirected } from './neon.js';
import { alsoUsesSqlite, driverOf, lineWithOwn, otherNamesIn, variableForOwn, vectorUse } from './signs.js';

export interface DatabaseContext {
  env: Record<string, string>;
  /** Whether the project has kept files, and no database so far. */
  hasOnlyFiles: boolean;
}

/** What the database that Shiponce provides must be like. */
export interface DatabaseNeeds {
  vector?: { createdAt?: string };
  /** The recipes that get its URL. A build that migrates gets a copy, so that only a rehearsed command changes the live one. */
  builds: Map<Recipe, 'live' | 'copy'>;
}

interface User {
  service: PlannedService;
  app: App;
  driver?: string;
  migration?: Migration;
}

/** Decides whether the app gets a database, and gives its services the binding and their ORM's migration. */
export async function planDatabase(
  files: SourceFiles,
  plan: Plan,
  context: DatabaseContext,
): Promise<Plan & { needs?: DatabaseNeeds }> {
  if (plan.database === false) return plan;
  const all: User[] = [];
  for (const service of plan.services.filter(({ site, recipe }) => !site && recipe.type !== 'image')) {
    const app = await readApp(files.without(service.omit), service.root);
    const migration = await migrationOf(app);
    const driver =
      migration?.isPostgres === false
        ? undefined
        : (driverOf(app) ?? (migration?.isPostgres ? migration.tool : undefined));
    all.push({ service, app, driver, migration });
  }
  const isAsked = plan.database === 'postgres';
  const users = all.filter(({ driver }) => driver || isAsked);
  if (users.length === 0 && !isAsked) return plan;

  const notes = [...plan.notes];
  const warnings = [...plan.warnings];
  const own = isAsked
    ? context.env.DATABASE_URL
      ? 'DATABASE_URL is set'
      : undefined
    : await ownDatabase(plan, users, context);
  const migrating = plan.services.some(({ releaseCommand }) => releaseCommand) ? [] : distinctMigrations(users);
  if (own) {
    notes.push(`The app uses a database of its own, since ${own}.`);
    const inferred: User[] = [];
    for (const user of users) if (await isInferred(files, user.service)) inferred.push(user);
    for (const user of [...migrating, ...inferred])
      warnings.push(...notMigrated(user, 'The database is not one that Shiponce provides'));
    const services = plan.services.map((each) =>
      inferred.some(({ service }) => service === each) ? { ...each, releaseCommand: undefined } : each,
    );
    return { ...plan, services, notes, warnings };
  }
  if (
    !isAsked &&
    context.hasOnlyFiles &&
    (await Promise.all(users.map(({ app }) => alsoUsesSqlite(app)))).includes(true)
  ) {
    const message = `The app can use both SQLite and PostgreSQL, and has files here already, so it was not switched to an empty database. Set "database" in ${SETTINGS_FILE} to "postgres" for one, or to false.`;
    return { ...plan, warnings: [...warnings, { code: 'database_not_given', message }] };
  }

  notes.push(
    `Using the project's PostgreSQL database, since ${isAsked ? `${SETTINGS_FILE} asks for one` : `the app uses ${users[0]?.driver}`}.`,
  );
  const needs: DatabaseNeeds = { builds: new Map() };
  const variables = new Set<string>();
  for (const { app, migration } of users) {
    needs.vector ??= await vectorUse(app);
    for (const name of [...(await otherNamesIn(app)), ...(migration?.variables ?? [])]) variables.add(name);
  }
  variables.delete('DATABASE_URL');
  const database = { variables: [...variables].sort() };

  // Services that shared a build still do, so what one of them changes in a recipe is changed for all.
  const recipes = new Map(
    plan.services.map(({ recipe }) => [JSON.stringify(recipe), { recipe, isRedirected: false, getsCopy: false }]),
  );
  const buildOf = ({ recipe }: PlannedService) =>
    recipes.get(JSON.stringify(recipe)) as NonNullable<ReturnType<typeof recipes.get>>;
  const commands = new Map<PlannedService, Command>();
  for (const user of migrating) {
    const { service, app, migration } = user;
    const command = migration && isInstalled(app, migration) && commandOf(service, migration);
    const shared = buildOf(service);
    if (!migration || !command || shared.recipe.type !== 'steps') {
      warnings.push(...notMigrated(user, 'Its tool may be missing where the app runs'));
      continue;
    }
    notes.push(`The release command is \`${command.label}\`, since the app uses ${migration.tool}.`);
    commands.set(service, command);
    Object.assign(shared, forMigration(app, shared.recipe, command));
  }
  for (const { service, app } of users) {
    const shared = buildOf(service);
    if (!shared.isRedirected)
      Object.assign(shared, { recipe: await withNeonRedirected(app, shared.recipe), isRedirected: true });
  }

  const bound: PlannedService[] = [];
  for (const service of plan.services) {
    const { recipe, getsCopy } = buildOf(service);
    // A ready-made image may take the PG variables for its own settings.
    const isBound = !service.site && (recipe.type !== 'image' || (isAsked && !/postgres/.test(recipe.image)));
    const reads =
      recipe.type === 'dockerfile'
        ? /^\s*ARG\s+DATABASE_URL\b/im.test(await files.text(recipe.dockerfile))
        : recipe.type === 'steps';
    if (isBound && reads) needs.builds.set(recipe, getsCopy ? 'copy' : 'live');
    const releaseCommand = commands.get(service) ?? service.releaseCommand;
    bound.push({ ...service, recipe, ...(isBound && { database, releaseCommand }) });
  }
  return { ...plan, services: bound, notes, warnings, needs };
}

/** The recipe of a service whose release command is its ORM's migration, and whether its build may migrate too. */
function forMigration(app: App, recipe: StepsPlan, migration: Command) {
  const { build, run } = recipe;
  const runs = (pattern: RegExp) => (step: Command) => commandsOf(app, [step]).some((text) => pattern.test(text));
  const migrates = build.some(runs(MIGRATES));
  // Next.js renders pages as it builds, and they may read tables that are new.
  const rendering = migrates ? -1 : build.findIndex(runs(/\bnext build\b/));
  return {
    getsCopy: migrates || rendering >= 0,
    recipe: {
      ...recipe,
      build: rendering < 0 ? build : build.toSpliced(rendering, 0, migration),
      // The tool is usually among the development dependencies.
      run: run && { ...run, prune: undefined },
    },
  };
}

/** The reason to think that the app has a database elsewhere. */
async function ownDatabase({ services }: Plan, users: User[], { env }: DatabaseContext): Promise<string | undefined> {
  const variable = variableForOwn(env);
  if (variable) return `${variable} is set`;
  const server = services.find(
    ({ recipe }) => recipe.type === 'image' && /postg(res|is)|pgvector|timescale/.test(recipe.image),
  );
  if (server) return `the service ${server.name} is one`;
  for (const { app } of users) {
    const line = await lineWithOwn(app);
    if (line) return `${line} names one`;
  }
  return undefined;
}

/** Whether its release command is a migration that its language chose, and not one that the app's author wrote down. */
async function isInferred(files: SourceFiles, { releaseCommand, root }: PlannedService): Promise<boolean> {
  if (!MIGRATES.test(releaseCommand?.label ?? '')) return false;
  const paths = ['', root].flatMap((folder) => [SETTINGS_FILE, 'Procfile'].map((name) => within(folder, name)));
  return !/"release"\s*:|^release\s*:/m.test((await Promise.all(paths.map((path) => files.text(path)))).join('\n'));
}

/** One service for each set of migrations, a web service if there is one. */
function distinctMigrations(users: User[]): User[] {
  const sorted = users
    .filter(({ migration }) => migration && migration.isPostgres !== false)
    .sort((a, b) => Number(a.service.type !== 'web') - Number(b.service.type !== 'web'));
  return sorted.filter((user) => sorted.find(({ migration }) => migration?.folder === user.migration?.folder) === user);
}

function isInstalled({ packages }: App, { command }: Migration): boolean {
  const [program = ''] = command.split(' ');
  return !['prisma', 'drizzle-kit'].includes(program) || packages.some(({ needs }) => needs.has(program));
}

function commandOf(
  { launcher }: PlannedService,
  { folder, command, unattended = command }: Migration,
): Command | undefined {
  if (!launcher) return undefined;
  const way = posix.relative(`/${launcher.cwd}`, `/${folder}`);
  const entering = way && `cd ${shellWord(way)} || exit\nPATH="$PWD/node_modules/.bin:$PATH"\n`;
  return {
    ...launcher,
    argv: [...launcher.argv, 'sh', '-c', entering + unattended],
    label: way ? `${command} (in ${folder})` : command,
  };
}

/** The text of these commands, and of the scripts that they lead to. */
function commandsOf({ packages: [own] }: App, commands: Command[]): string[] {
  const texts = commands.map(({ argv, label }) => label ?? argv.join(' '));
  return own ? [...texts, ...scriptsReachedBy(own, texts)] : texts;
}

function notMigrated({ service, app, migration }: User, reason: string): Warning[] {
  const { start, recipe, root } = service;
  const own = commandsOf(app, [...(start ? [start] : []), ...(recipe.type === 'steps' ? recipe.build : [])]);
  if (!migration || own.some((text) => MIGRATES.test(text))) return [];
  const way = posix.relative(`/${root}`, `/${migration.folder}`);
  const isNode = /^(prisma|drizzle-kit|knex) /.test(migration.command);
  const release = JSON.stringify(`${way && `cd ${shellWord(way)} && `}${isNode ? 'npx ' : ''}${migration.command}`);
  const message = `${reason}, so ${migration.tool}'s migration was not run, and tables may be missing. To run it at each publish, set "release": ${release} in ${SETTINGS_FILE}.`;
  return [{ code: 'migration_not_run', message }];
}
