import { shellWord } from '../../../files/shell-word.js';
import type { Folder } from '../language.js';
import { firstOf, type Step, textIn, writing } from '../way.js';
import { pipenvRequirements } from './pipfile.js';
import { importsOf, type Project, packageIn } from './project.js';

/** `pip freeze` on Windows lists these, and they exist nowhere else. */
const WINDOWS_ONLY = ['pywin32', 'pypiwin32', 'pywinpty', 'windows-curses', 'twisted-iocpsupport', 'win32-setctime'];
/** For an app that lists nothing. Only well-known names, since a guess could install a stranger's package. */
const PACKAGE_OF: Record<string, string> = {
  ...Object.fromEntries(
    `flask flask_cors flask_login flask_sqlalchemy fastapi starlette django streamlit gradio dash uvicorn jinja2 requests
    httpx aiohttp sqlalchemy sqlmodel pydantic numpy pandas matplotlib plotly openai anthropic`
      .split(/\s+/)
      .map((name) => [name, name]),
  ),
  dotenv: 'python-dotenv',
  PIL: 'pillow',
  yaml: 'pyyaml',
  bs4: 'beautifulsoup4',
  psycopg2: 'psycopg2-binary',
};
const IS_LOCAL = /^(-e|--editable)?[ =]*(\.|\w[\w/.-]*\.(whl|tar\.gz)$)|^(-f|--find-links)[ =]*(?!https?:)[^ =]|file:/;

export const CACHES = ['UV_CACHE_DIR', 'PYTHON_TOOLS'];

/** uv does every install. It comes from the package index, once for each project, and follows pip's choice of index. */
const UV = `set -e
if [ ! -x "$PYTHON_TOOLS/uv/bin/uv" ]; then
  PATH=\${PATH#*:} PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-cache-dir --target "$PYTHON_TOOLS/$$" 'uv>=0.8,<0.15' ||
    { echo 'uv could not be fetched. Python needs pip for that: on Debian or Ubuntu, apt install python3-pip.'; exit 1; }
  [ -x "$PYTHON_TOOLS/uv/bin/uv" ] || mv "$PYTHON_TOOLS/$$" "$PYTHON_TOOLS/uv"
fi
export PATH="$PATH:$PYTHON_TOOLS/uv/bin" UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy UV_COMPILE_BYTECODE=1 UV_NO_PROGRESS=1
[ -z "$PIP_INDEX_URL" ] || export UV_INDEX_URL="$PIP_INDEX_URL"
[ -z "$PIP_EXTRA_INDEX_URL" ] || export UV_EXTRA_INDEX_URL="$PIP_EXTRA_INDEX_URL"`;

export const withUv = (label: string, script = label): Step => ({ label, script: `${UV}\n${script}` });

export interface Install {
  files: string[] | null;
  steps: Step[];
  /** The packages that the app asks for. */
  names: string[];
  note?: string;
}

/** How the app's own packages are installed, by the first kind of list that it has. */
export async function installOf(folder: Folder, { pyproject, lists, code }: Project): Promise<Install> {
  const { project, tool } = pyproject ?? {};
  const declared = [...(project?.dependencies ?? []), ...Object.keys(tool?.poetry?.dependencies ?? {})];
  const isDynamic = project?.dynamic?.some((field) => field === 'version' || field === 'dependencies');
  const hasLocal = /"(path|workspace)"|file:/.test(JSON.stringify([project?.dependencies, tool]));
  const fromProject = (tool: string, lock: string, step: Step, readsSource?: boolean): Install => ({
    files: hasLocal || readsSource ? null : ['pyproject.toml', 'uv.toml', lock],
    steps: [step],
    names: declared.map(packageIn),
    note: `Installing with ${tool}, since there is a ${firstOf(folder, [lock]) ?? 'pyproject.toml'}.`,
  });
  const has = (name: string) => firstOf(folder, [name]) !== undefined;
  const [list] = lists.keys();
  // `uv init` leaves an empty list of dependencies beside a requirements file that is the real one.
  const declares = declared.length > 0 || (pyproject && !list && (isDynamic || tool?.uv?.workspace));

  if (declares && tool?.poetry ? has('poetry.lock') || !list : declares && has('poetry.lock')) {
    const poetry = 'uv tool run --quiet --python .venv/bin/python poetry --no-interaction';
    const script = `export POETRY_VIRTUALENVS_CREATE=false POETRY_KEYRING_ENABLED=false POETRY_CACHE_DIR="$PYTHON_TOOLS/poetry"
${poetry} check --lock >/dev/null 2>&1 || ${poetry} lock
${poetry} install --only main --no-root --compile`;
    return fromProject('Poetry', 'poetry.lock', withUv('poetry install --only main', script));
  }
  if (declares && (has('uv.lock') || !list)) {
    const script = 'uv sync --python .venv/bin/python --no-default-groups --no-install-project --inexact';
    return fromProject('uv', 'uv.lock', withUv('uv sync --no-dev', script), isDynamic);
  }
  if (has('Pipfile.lock') || (has('Pipfile') && !list)) {
    return fromLines(
      await pipenvRequirements(folder),
      `Installing what ${firstOf(folder, ['Pipfile.lock', 'Pipfile'])} lists.`,
    );
  }
  if (list) {
    const lines = [...lists.values()].flat();
    const script = `${writing('.venv/windows-only.txt', WINDOWS_ONLY.map((name) => `${name}; sys_platform == "win32"`).join('\n'))}
uv pip install --index-strategy unsafe-best-match --overrides .venv/windows-only.txt -r ${shellWord(list)}`;
    return {
      files: lines.some((line) => IS_LOCAL.test(line)) ? null : [...lists.keys()],
      steps: [withUv(`pip install -r ${list}`, script)],
      names: lines.map(packageIn),
    };
  }
  if (has('setup.py')) {
    const names = (await textIn(folder, 'setup.py')).split(/['"]/).map(packageIn);
    return { files: null, steps: [withUv('pip install -e .', 'uv pip install -e .')], names };
  }
  const known = [...importsOf(code)]
    .filter((name) => Object.hasOwn(PACKAGE_OF, name) && !code.has(`${name}.py`))
    .map((name) => PACKAGE_OF[name] ?? name)
    .sort();
  if (known.length === 0) return { files: [], steps: [], names: [] };
  return fromLines(
    known,
    `Installing ${known.join(', ')}, as the code imports them. List packages in a requirements.txt.`,
  );
}

function fromLines(lines: string[], note: string): Install {
  const script = `${writing('.venv/requirements.txt', lines.join('\n'))}\nuv pip install -r .venv/requirements.txt`;
  const files = lines.some((line) => IS_LOCAL.test(line)) ? null : [];
  return { files, steps: [withUv('install the packages', script)], names: lines.map(packageIn), note };
}

/** Debian's libraries that packages load, and that a small image lacks. */
const LIBRARIES: Record<string, string[]> = {
  psycopg2: ['libpq5'],
  mysqlclient: ['libmariadb3'],
  'opencv-python': ['libgl1', 'libglib2.0-0'],
  'python-magic': ['libmagic1'],
  weasyprint: ['libpango-1.0-0', 'libpangoft2-1.0-0'],
  lightgbm: ['libgomp1'],
  psycopg: ['libpq5'],
};

export const librariesFor = (names: string[]) => [
  ...new Set(Object.entries(LIBRARIES).flatMap(([name, libraries]) => (names.includes(name) ? libraries : []))),
];
