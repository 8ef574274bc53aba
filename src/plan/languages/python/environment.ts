import { type Step, writing } from '../way.js';
import { withUv } from './install.js';

/** Loaded by every Python of the app, so that a script's own `app.run(debug=True)` starts a server that is fit for visitors. */
const SERVE_MODULE = `
"""Makes development servers listen where Shiponce says, with no debugger and no reloader."""
import importlib.util, os, sys

def _patch_werkzeug(module):
    def run_simple(hostname, port, application, *args, **options):
        import waitress
        if getattr(application, "debug", False):
            application.debug = False
        waitress.serve(application, host=os.environ["HOST"], port=os.environ["PORT"], threads=16,
                       trusted_proxy="*", trusted_proxy_headers="x-forwarded-proto", clear_untrusted_proxy_headers=False)
    module.run_simple = run_simple

def _patch_uvicorn(module):
    run = module.run
    def run_here(app, **options):
        return run(app, **{**options, "host": os.environ["HOST"], "port": int(os.environ["PORT"]), "reload": False})
    module.run = run_here

_patches = {"werkzeug.serving": _patch_werkzeug, "uvicorn": _patch_uvicorn}
_finding = set()

class _Finder:
    def find_spec(self, name, path=None, target=None):
        if name not in _patches or name in _finding:
            return None
        _finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            _finding.discard(name)
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), _patches[name](module))
        return spec

if "HOST" in os.environ and "PORT" in os.environ:
    sys.meta_path.insert(0, _Finder())
`;

/** Installers write the environment's path into its scripts, and a cached install is used at another path. */
const RELOCATE = `
import pathlib, sys
for path in pathlib.Path(".venv/bin").iterdir():
    if path.is_file() and not path.is_symlink() and path.stat().st_size < 1e6:
        lines = path.read_bytes().split(b"\\n")
        head = 3 if lines[0] == b"#!/bin/sh" else 1
        if lines[0].startswith(b"#!") and sys.prefix.encode() in b"".join(lines[:head]):
            path.write_bytes(b"\\n".join([b"#!/usr/bin/env python"] + lines[head:]))
`;

/** Tells each of the usual servers where to listen, and to believe the gateway about the visitor. */
export const LISTEN = [
  'if [ -n "$PORT" ]; then export GUNICORN_CMD_ARGS="--bind $HOST:$PORT $GUNICORN_CMD_ARGS"',
  ...[
    ['UVICORN_HOST', 'UVICORN_PORT'],
    ['STREAMLIT_SERVER_ADDRESS', 'STREAMLIT_SERVER_PORT'],
    ['GRADIO_SERVER_NAME', 'GRADIO_SERVER_PORT'],
  ].map(([host, port]) => `${host}="$HOST" ${port}="$PORT"`),
  '; fi',
].join(' ');

export const DEFAULTS = {
  PYTHONUNBUFFERED: '1',
  FORWARDED_ALLOW_IPS: '*',
  STREAMLIT_SERVER_HEADLESS: 'true',
  STREAMLIT_SERVER_FILE_WATCHER_TYPE: 'none',
  STREAMLIT_BROWSER_GATHER_USAGE_STATS: 'false',
  STREAMLIT_CLIENT_SHOW_ERROR_DETAILS: 'false',
  GRADIO_ANALYTICS_ENABLED: 'False',
};

export const makeEnvironment = (withPip: boolean): Step =>
  withUv(
    'make a virtual environment',
    `python=$(PATH=\${PATH#*:} python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')
rm -rf .venv
uv venv --quiet --no-project --relocatable ${withPip ? '--seed ' : ''}--python "$python" .venv`,
  );

/** Adds Shiponce's own modules, by name, to the environment, and makes it fit to be moved. */
export function completeEnvironment(modules: Record<string, string>): Step {
  const files = { 'shiponce_serve.py': SERVE_MODULE, 'shiponce_serve.pth': 'import shiponce_serve', ...modules };
  const script = [
    'set -e',
    'site=$(echo .venv/lib/python3*/site-packages)',
    ...Object.entries(files).map(([name, text]) => writing(`"$site/${name}"`, text)),
    `python - <<'END_OF_FILE'${RELOCATE}END_OF_FILE`,
  ];
  return { label: 'complete the virtual environment', script: script.join('\n') };
}
