import { posix } from 'node:path';
import { shellWord } from '../../files/shell-word.js';
import type { Package } from '../languages/node/package-json.js';
import { withoutComments } from '../mentions.js';
import { folderOf, nameOf, relativeTo, within } from '../source-files.js';
import type { App } from './app.js';

/** How an ORM brings a database up to date with the code. */
export interface Migration {
  tool: string;
  /** Where it runs. */
  folder: string;
  /** As its user would write it. */
  command: string;
  /** What runs in its place on a database of ours, where a rehearsal stands in for the tool's own questions. */
  unattended?: string;
  /** Set if the ORM's own files say which kind of database they are for. */
  isPostgres?: boolean;
  /** Further variables in which it looks for the URL. */
  variables?: string[];
}

type Tool = (app: App, pkg: Package) => Promise<Migration | undefined>;

/** The first that finds its files decides. To add an ORM, write one function and list it here. */
const TOOLS: Tool[] = [prisma, drizzle, knex, django, alembic, rails];

/** A command that runs one of them. */
export const MIGRATES =
  /\b(prisma (migrate|db push)|drizzle-kit (push|migrate)|knex\b[^;&|\n]{0,100}migrate:|manage\.py migrate|alembic upgrade|db upgrade|db:(migrate|prepare))/;

export async function migrationOf(app: App): Promise<Migration | undefined> {
  for (const tool of TOOLS) {
    for (const pkg of app.packages) {
      const found = await tool(app, pkg);
      if (found) return found;
    }
  }
  return undefined;
}

/** The package's files whose paths in it match, the shallowest first. */
const filesOf = ({ files }: App, { folder }: Package, pattern: RegExp) =>
  files
    .below(folder)
    .filter(
      (path) =>
        pattern.test(relativeTo(folder, path)) &&
        !/(^|\/)(node_modules|generated|examples?|tests?)\//.test(relativeTo(folder, path)),
    )
    .sort((a, b) => a.split('/').length - b.split('/').length);

const option = (name: string, { folder }: Package, path: string) => ` --${name} ${shellWord(relativeTo(folder, path))}`;
const hasScript = ({ json }: Package, pattern: RegExp) =>
  Object.values(json.scripts).some((script) => pattern.test(script));

async function prisma(app: App, pkg: Package): Promise<Migration | undefined> {
  if (!pkg.needs.has('prisma') && !pkg.needs.has('@prisma/client')) return undefined;
  for (const path of filesOf(app, pkg, /\.prisma$/).slice(0, 50)) {
    const source = /^[ \t]*datasource\s+\w+\s*\{([^}]{0,2000})/m.exec(withoutComments(await app.files.text(path)))?.[1];
    if (source === undefined) continue;
    const [config] = filesOf(app, pkg, /^prisma\.config\.[cm]?[jt]s$/);
    const isFound = config || pkg.json.prisma || /^(prisma\/)?schema\.prisma$/.test(relativeTo(pkg.folder, path));
    const schema = isFound ? '' : option('schema', pkg, path);
    const named = `${source}\n${config ? await app.files.text(config) : ''}`.matchAll(
      /\b(?:url|directUrl)\s*[=:]\s*(?:process\.)?env[.([]['"]?(\w+)/g,
    );
    const common = {
      tool: 'Prisma',
      folder: pkg.folder,
      isPostgres: /provider\s*=\s*"postgres/.test(source),
      variables: Array.from(named, ([, name = '']) => name),
    };
    if (filesOf(app, pkg, /(^|\/)migrations\/[^/]+\/migration\.sql$/).length > 0)
      return { ...common, command: `prisma migrate deploy${schema}` };
    const command = `prisma db push${schema}`;
    // Version 7 generates nothing here, and refuses the option.
    const skip = '$(prisma db push --help | grep -o -m1 -e --skip-generate)';
    return { ...common, command, unattended: `${command} --accept-data-loss ${skip}` };
  }
  return undefined;
}

/** `drizzle-kit push` exits with 0 after an error, and after a question that nobody answered. */
const untilApplied = (
  command: string,
) => `said=$(${command} 2>&1 </dev/null); printf '%s\\n' "$said" | grep -v 'Pulling schema from database...$'
case $said in
  *'Changes applied'* | *'No changes detected'*) ;;
  *renamed* | *'require a TTY'*)
    echo 'Drizzle asks a question, such as whether something was renamed. Make that change first with \`shiponce db shell\` (ALTER TABLE ... RENAME ...), or commit migrations from drizzle-kit generate.'
    exit 1 ;;
  *) exit 1 ;;
esac`;

async function drizzle(app: App, pkg: Package): Promise<Migration | undefined> {
  const [path] = filesOf(app, pkg, /(^|\/)drizzle\.config\.([cm]?[jt]s|json)$/);
  if (!path || !(pkg.needs.has('drizzle-kit') || pkg.needs.has('drizzle-orm'))) return undefined;
  const text = withoutComments(await app.files.text(path));
  const config = /^drizzle\.config\.(ts|js|json)$/.test(relativeTo(pkg.folder, path))
    ? ''
    : option('config', pkg, path);
  const common = {
    tool: 'Drizzle',
    folder: pkg.folder,
    isPostgres: /\b(dialect|driver)['"]?\s*:\s*['"](postgresql|pg)['"]/.test(text),
  };
  const hasFiles = filesOf(app, pkg, /(^|\/)(meta\/_journal\.json|\d{14}_[^/]+\/snapshot\.json)$/).length > 0;
  // Where a project only ever pushes, the files that it once generated are behind its schema.
  const onlyPushes =
    hasScript(pkg, /drizzle-kit push/) &&
    !hasScript(pkg, /drizzle-kit generate|migrat/) &&
    ![...(await app.code()).values()].some((code) => /drizzle-orm\/[\w-]+\/migrator/.test(code));
  if (hasFiles && !onlyPushes) return { ...common, command: `drizzle-kit migrate${config}` };
  const command = `drizzle-kit push${config}`;
  return { ...common, command, unattended: untilApplied(`${command} --force`) };
}

async function knex(app: App, pkg: Package): Promise<Migration | undefined> {
  const [path] = filesOf(app, pkg, /(^|\/)knexfile\.[cm]?[jt]s$/);
  if (!path || !pkg.needs.has('knex') || filesOf(app, pkg, /(^|\/)migrations\/[^/]+\.[cm]?[jt]s$/).length === 0)
    return undefined;
  const text = withoutComments(await app.files.text(path));
  const file = folderOf(path) === pkg.folder && !/\.[cm]/.test(nameOf(path)) ? '' : option('knexfile', pkg, path);
  const isOnlyDevelopment = /\bdevelopment['"]?\s*:/.test(text) && !/\bproduction\b/.test(text);
  return {
    tool: 'Knex',
    folder: pkg.folder,
    command: `knex migrate:latest${file}${isOnlyDevelopment ? ' --env development' : ''}`,
  };
}

async function django(app: App, pkg: Package): Promise<Migration | undefined> {
  const [path] = filesOf(app, pkg, /^([^/]+\/)?manage\.py$/);
  if (!path || !/\bdjango\b/i.test(await app.files.text(path))) return undefined;
  return {
    tool: 'Django',
    folder: app.root,
    command: `python ${shellWord(posix.relative(app.root, path))} migrate --noinput`,
  };
}

async function alembic(app: App, pkg: Package): Promise<Migration | undefined> {
  if (filesOf(app, pkg, /(^|\/)versions\/[^/]+\.py$/).length === 0) return undefined;
  const has = (path: string) => app.files.has(within(pkg.folder, path));
  if (has('alembic.ini')) return { tool: 'Alembic', folder: pkg.folder, command: 'alembic upgrade head' };
  return has('migrations/alembic.ini')
    ? { tool: 'Flask-Migrate', folder: pkg.folder, command: 'flask db upgrade' }
    : undefined;
}

async function rails(app: App, pkg: Package): Promise<Migration | undefined> {
  const isRails = ['config/application.rb', 'config/database.yml'].every((path) =>
    app.files.has(within(pkg.folder, path)),
  );
  return isRails ? { tool: 'Rails', folder: pkg.folder, command: 'bundle exec rails db:migrate' } : undefined;
}
