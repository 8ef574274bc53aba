import { ShiponceError } from '../../../errors/error.js';
import { shellWord } from '../../../files/shell-word.js';
import { relativeTo, shown } from '../../source-files.js';
import type { Folder } from '../language.js';
import { firstOf, language, type Step, type Way } from '../way.js';
import { type Django, djangoIn, settingsModule, settingsSetup } from './django.js';
import { entryOf } from './entry.js';
import { completeEnvironment, DEFAULTS, LISTEN, makeEnvironment } from './environment.js';
import { CACHES, installOf, librariesFor, withUv } from './install.js';
import { importsOf, type Project, REQUIREMENTS, readProject } from './project.js';
import { pythonToolchain } from './versions.js';

const MANIFESTS = ['requirements.txt', 'pyproject.toml', 'Pipfile', 'manage.py'];
const SCRIPTS = ['app.py', 'main.py', 'server.py', 'wsgi.py', 'streamlit_app.py'];
const COMMANDS =
  /\b(python[\d.]*|pip3?|uv|poetry|pipenv|gunicorn|uvicorn|hypercorn|daphne|waitress-serve|flask|fastapi|streamlit|celery|mkdocs)\b|\.py\b/;
const POSTGRES_DRIVERS = ['psycopg', 'psycopg2', 'psycopg2-binary', 'asyncpg', 'pg8000'];

export const python = language({
  manifests: MANIFESTS,
  commands: COMMANDS,
  outranksNode: ['manage.py'],
  applies: (folder) =>
    firstOf(folder, [...MANIFESTS, ...REQUIREMENTS, ...SCRIPTS]) !== undefined ||
    /^python3?\s/.test(folder.settings.start ?? ''),
  wayOf,
});

async function wayOf(folder: Folder): Promise<Way | undefined> {
  const { settings, notes } = folder;
  const project = await readProject(folder);
  const django = djangoIn(project);
  const entry = django?.entry ?? entryOf(project);
  const isTold = settings.start !== undefined || settings.output !== undefined;
  // A script beside a page, such as one that prepares the page's data, is no reason to stop serving the page.
  if (!isTold && !entry?.listens && firstOf(folder, ['index.html', 'public/index.html', 'docs/index.html']))
    return undefined;
  if (!isTold && !entry) {
    if (project.code.size === 0) return undefined;
    throw new ShiponceError(
      'nothing_to_publish',
      `There is Python in ${shown(folder.root)}, but no app object and no main.py. Set "start" in shiponce.json, such as "gunicorn module:app".`,
    );
  }

  const install = await installOf(folder, project);
  if (install.note && settings.install === undefined) notes.push(install.note);
  const start = settings.start ?? entry?.command ?? '';
  const written = [settings.install, settings.build, settings.start, settings.release].join('\n');
  const added = serversFor(project, django);
  for (const name of ['gunicorn', 'uvicorn', 'streamlit']) if (start.includes(`${name} `)) added.add(name);
  const paths = [django?.folder, project.code.has('src/__init__.py') ? undefined : 'src'].filter(
    (path) => path && [...project.code.keys()].some((each) => each.startsWith(`${path}/`)),
  );
  const flaskApp = django ? undefined : /^gunicorn '?([^\s']+)/.exec(entry?.command ?? '')?.[1];
  const migrate = migrationOf(folder, project, django);
  const usesServer = install.names.some((name) => POSTGRES_DRIVERS.includes(name) || /mysql/.test(name));
  // A database in a file is where the app runs, so it is migrated there. One on a server gets a release command.
  const migratesFirst =
    migrate && !usesServer && !settings.release && !/\b(migrate|upgrade)\b/.test(start) && isWeb(folder);

  return {
    toolchain: await pythonToolchain(folder, project),
    bins: ['.venv/bin'],
    setup: [
      'export VIRTUAL_ENV="$PWD/.venv"',
      ...paths.map((path = '') => `export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$PWD"/${shellWord(path)}`),
      ...(django?.settings ? [settingsSetup(django)] : []),
    ].join('; '),
    runSetup: LISTEN,
    env: { ...DEFAULTS, ...(flaskApp && { FLASK_APP: flaskApp }) },
    caches: CACHES,
    packages: librariesFor(install.names),
    install: {
      files: install.files,
      before: [makeEnvironment(/\bpip3?\b/.test(written) || /\.sh\b/.test(written))],
      steps: install.steps,
      after: [
        ...(added.size > 0
          ? [withUv(`add ${[...added].join(', ')}`, `uv pip install --quiet ${[...added].join(' ')}`)]
          : []),
        completeEnvironment(django?.settings ? { 'shiponce_django.py': settingsModule(django) } : {}),
      ],
    },
    finish: [...ownScripts(project, written), ...(django?.hasStaticFiles ? [collectStatic(django)] : [])],
    start: entry,
    adapt(command, purpose) {
      const plain = command.replace(
        /(?<![\w-])(uv run( --(frozen|locked|no-sync|no-dev))*|poetry run|pipenv run) +| --reload(?=\s|$)/g,
        '',
      );
      return purpose === 'start' && migratesFirst ? `${migrate} && ${plain}` : plain;
    },
    listens: settings.start ? entry?.listens || undefined : entry?.listens,
    uses: [
      ...new Set([...project.code.keys()].filter((path) => path.includes('/')).map((path) => path.split('/')[0] ?? '')),
    ],
  };
}

const isWeb = ({ settings: { type = 'web', schedule } }: Folder) => type === 'web' && !schedule;

/** What the app is served with, whether or not it lists it. What it does list stays at its version. */
function serversFor({ code }: Project, django: Django | undefined): Set<string> {
  const imports = importsOf(code);
  const has = (pattern: RegExp) => [...code.values()].some((text) => pattern.test(text));
  return new Set([
    ...(['flask', 'dash', 'werkzeug'].some((name) => imports.has(name)) ? ['waitress'] : []),
    ...(has(/\.websocket\(|WebSocketRoute|ASGIApp\(|^ASGI_APPLICATION/m) ? ['websockets'] : []),
    ...(django?.hasStaticFiles ? ['whitenoise'] : []),
  ]);
}

/** The command that brings the app's database up to date, if it has migrations. */
function migrationOf({ own, root }: Folder, { code }: Project, django: Django | undefined): string | undefined {
  const has = (pattern: RegExp) => [...code.values()].some((text) => pattern.test(text));
  if (django) return has(/^\s*DATABASES\b(?! *= *\{\s*\})/m) ? `${django.manage} migrate --noinput` : undefined;
  const paths = own.below(root).map((path) => relativeTo(root, path));
  if (!paths.some((path) => /(^|\/)versions\/[^/]+\.py$/.test(path))) return undefined;
  if (paths.includes('alembic.ini')) return 'alembic upgrade head';
  return paths.includes('migrations/alembic.ini') ? 'flask db upgrade' : undefined;
}

/** Installs the project itself, if a command runs one of the programs that it declares. */
function ownScripts({ pyproject }: Project, commands: string): Step[] {
  const names = Object.keys({ ...pyproject?.project?.scripts, ...pyproject?.tool?.poetry?.scripts });
  const isRun = commands.split(/[\s;&|]+/).some((word) => names.includes(word));
  return isRun ? [withUv('pip install --no-deps -e .', 'uv pip install --no-deps -e .')] : [];
}

const collectStatic = ({ manage }: Django) => `${manage} collectstatic --noinput`;
