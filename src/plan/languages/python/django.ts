import { shellWord } from '../../../files/shell-word.js';
import { folderOf, isIn, nameOf, relativeTo } from '../../source-files.js';
import { type Entry, gunicorn } from './entry.js';
import type { Project } from './project.js';

const NAMES_SETTINGS = /DJANGO_SETTINGS_MODULE['"],\s*['"]([\w.]+)['"]/;

export interface Django {
  entry?: Entry;
  /** The folder of manage.py. */
  folder: string;
  manage: string;
  /** The module of its settings, unless code chooses one. */
  settings?: string;
  /** Whether its URLs serve uploads, which Django does only while debugging. */
  servesMedia: boolean;
  hasStaticFiles: boolean;
}

export function djangoIn({ code }: Project): Django | undefined {
  const [manage, manageText] =
    [...code].find(([path, text]) => nameOf(path) === 'manage.py' && /django/.test(text)) ?? [];
  if (!manage) return undefined;
  const folder = folderOf(manage);
  const has = (pattern: RegExp) => [...code.values()].some((text) => pattern.test(text));
  const moduleOf = (name: string) => [...code].find(([path]) => isIn(folder, path) && nameOf(path) === name);
  const asgi = has(/^ASGI_APPLICATION\b/m) ? moduleOf('asgi.py') : undefined;
  const [path, text = ''] = asgi ?? moduleOf('wsgi.py') ?? [];
  const target = path && `${shellWord(relativeTo(folder, path).slice(0, -3).replaceAll('/', '.'))}:application`;
  const command = target && (asgi ? `uvicorn ${target}` : gunicorn(target, ''));
  return {
    entry: command ? { command, reason: 'it is a Django project', listens: true } : undefined,
    folder,
    manage: `python ${shellWord(manage)}`,
    settings: NAMES_SETTINGS.exec(text.includes('DJANGO_SETTINGS_MODULE') ? text : (manageText ?? ''))?.[1],
    servesMedia: has(/\bstatic\(\s*settings\.MEDIA_URL/),
    hasStaticFiles: has(/django\.contrib\.staticfiles/),
  };
}

/** Puts the module below in the place of the app's settings, which it reads and completes. */
export const settingsSetup = ({ settings }: Django) =>
  settings &&
  `export APP_DJANGO_SETTINGS="\${DJANGO_SETTINGS_MODULE:-${settings}}" DJANGO_SETTINGS_MODULE=shiponce_django`;

export const settingsModule = ({ servesMedia }: Django) => `
"""The app's own settings, completed for running behind Shiponce's gateway."""
import importlib, os, sys

_own = importlib.import_module(os.environ["APP_DJANGO_SETTINGS"])
globals().update({name: getattr(_own, name) for name in dir(_own) if name.isupper()})
_get = globals().get

# The debug pages show the settings and the source to any visitor.
if not (os.environ.get("DEBUG") or os.environ.get("DJANGO_DEBUG")):
    DEBUG = False
# The gateway passes on only the project's own host names, and writes this header itself.
ALLOWED_HOSTS = ["*"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

MIDDLEWARE = list(_get("MIDDLEWARE") or [])
_first = int("django.middleware.security.SecurityMiddleware" in MIDDLEWARE[:1])
if "django.contrib.staticfiles" in _get("INSTALLED_APPS", []):
    STATIC_ROOT = _get("STATIC_ROOT") or os.path.join(os.path.dirname(sys.prefix), ".shiponce", "static")
    if not any("whitenoise" in name for name in MIDDLEWARE):
        MIDDLEWARE.insert(_first, "whitenoise.middleware.WhiteNoiseMiddleware")

def serve_media(get_response):
    from django.views.static import serve
    prefix = "/" + MEDIA_URL.lstrip("/")
    def middleware(request):
        if request.path.startswith(prefix):
            return serve(request, request.path[len(prefix):], MEDIA_ROOT)
        return get_response(request)
    return middleware

if ${servesMedia ? 'True' : 'False'} and _get("MEDIA_ROOT") and _get("MEDIA_URL", "").strip("/"):
    MIDDLEWARE.insert(_first, "shiponce_django.serve_media")
`;
