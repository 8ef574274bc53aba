import { z } from 'zod';
import { shellWord } from '../../files/shell-word.js';
import { within } from '../source-files.js';
import { lineFor, wantedIn } from './toolchains.js';
import { firstOf, language, type Way, writing } from './way.js';

const PUBLIC_FOLDERS = ['public', 'web', 'public_html', 'htdocs', 'www', ''];
/** Distributions have the usual extensions ready-made, which PHP's own images would have to compile. */
const IMAGES: Record<string, string> = {
  '8.4': 'debian:trixie-slim',
  '8.3': 'ubuntu:24.04',
  '8.2': 'debian:bookworm-slim',
  '8.1': 'ubuntu:22.04',
};
const EXTENSIONS = ['cli', 'bcmath', 'curl', 'gd', 'intl', 'mbstring', 'mysql', 'pgsql', 'sqlite3', 'xml', 'zip'];
const HEROKU = /^(?:vendor\/bin\/)?heroku-php-(?:apache2|nginx)(?: +-\w +\S+)*(?: +(\S+))?$/;

/** Runs scripts, and sends only the kinds of file that a page loads: no source, settings, dotfile or database. */
const ROUTER = String.raw`<?php
if (($_SERVER['HTTP_X_FORWARDED_PROTO'] ?? '') === 'https') $_SERVER['HTTPS'] = 'on';
$_SERVER['SHIPONCE_DOES'] = (function () {
  $root = $_SERVER['DOCUMENT_ROOT'];
  $path = rawurldecode(explode('?', $_SERVER['REQUEST_URI'])[0]);
  if (preg_match('~/\.(?!well-known/)~', $path)) return 'refuse';
  $file = $_SERVER['SCRIPT_FILENAME'];
  if (strpos($file, "$root/") !== 0 || basename($file) === basename(__FILE__)) return 'index';
  $name = substr($file, strlen($root));
  for ($folder = dirname($file); strlen($folder) >= strlen($root); $folder = dirname($folder)) {
    $rules = is_file("$folder/.htaccess") ? file_get_contents("$folder/.htaccess") : '';
    $rules = preg_replace('~<Files.*?</Files\w*>~is', '', $rules);
    if (preg_match('~^\s*(deny from all|require all denied)~im', $rules)) return 'refuse';
  }
  $isTop = is_dir("$root/.shiponce");
  if ($isTop && preg_match('~^/(vendor/.*\.php$|vendor/composer/|node_modules/)~i', $name)) return 'refuse';
  $kinds = 'php|html?|css|m?js|wasm|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|pdf|webmanifest';
  if (preg_match("~\.($kinds)$|^/(robots\.txt|sitemap\.xml|manifest\.json|\.well-known/.*)$~i", $name)) return 'serve';
  return $isTop || preg_match('~\.(ph\w+|inc|sql|sqlite3?|db|log|ini|env|bak|swp)\b|\~$~i', $name) ? 'refuse' : 'serve';
})();
if ($_SERVER['SHIPONCE_DOES'] === 'serve') return false;
if ($_SERVER['SHIPONCE_DOES'] === 'index' && is_file($_SERVER['DOCUMENT_ROOT'] . '/index.php')) {
  $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
  $_SERVER['SCRIPT_FILENAME'] = $_SERVER['DOCUMENT_ROOT'] . '/index.php';
  chdir($_SERVER['DOCUMENT_ROOT']);
  require $_SERVER['SCRIPT_FILENAME'];
} else {
  http_response_code(404);
  echo 'Not found';
}`;

const composerSchema = z.object({ require: z.union([z.record(z.string(), z.string()), z.tuple([])]).optional() });

const serving = (folder: string) =>
  `php -d display_errors=0 -d log_errors=1 -d expose_php=0 -d variables_order=EGPCS -S "$HOST:$PORT" -t ${shellWord(folder || '.')} .shiponce/shiponce-router.php`;

export const php = language({
  manifests: ['composer.json', 'index.php'],
  commands: /\b(php|composer)\b/,
  outranksNode: ['artisan', 'symfony.lock'],
  applies: (folder) =>
    firstOf(folder, ['composer.json', ...PUBLIC_FOLDERS.map((name) => within(name, 'index.php'))]) !== undefined ||
    folder.own.children(folder.root).some((path) => path.endsWith('.php')),
  async wayOf(folder) {
    const { own, root, settings } = folder;
    const composer = await own.parsed(within(root, 'composer.json'), composerSchema);
    const needs = new Map(Object.entries(composer?.require ?? {}));
    const range = needs
      .get('php')
      ?.replace(/\|+/g, '||')
      .replaceAll(',', ' ')
      .replace(/~(\d+\.\d+)(?![.\d])/g, '^$1');
    const wanted = wantedIn('composer.json', range);
    const image = IMAGES[lineFor(['8.4', '8.3', '8.2', '8.1'], wanted)] ?? 'debian:stable-slim';
    const packages = ['ca-certificates', ...EXTENSIONS.map((name) => `php-${name}`)];
    const served = PUBLIC_FOLDERS.find((name) => firstOf(folder, [within(name, 'index.php')]) !== undefined);
    const hasScripts = firstOf(folder, ['index.html']) && own.children(root).some((path) => path.endsWith('.php'));
    const top = served ?? (hasScripts ? '' : undefined);
    const flags = '--no-dev --no-interaction --no-progress';
    const isLaravel = firstOf(folder, ['artisan']) !== undefined;
    const migrates = isLaravel && !settings.release && (settings.type ?? 'web') === 'web' && !settings.schedule;
    const isLocal = /"type":\s*"path"/.test(await own.text(within(root, 'composer.json')));
    return {
      toolchain: {
        name: 'PHP',
        wanted,
        build: { image, packages: composer ? [...packages, 'composer', 'git', 'unzip'] : packages },
        run: { image, packages },
        programs: ['php'],
        needs: composer ? ['composer'] : [],
        howToGet: 'on Debian or Ubuntu run `apt install php-cli composer`, or see https://www.php.net/downloads',
      },
      bins: ['vendor/bin'],
      env: {
        ...{ PHP_CLI_SERVER_WORKERS: '8', COMPOSER_ALLOW_SUPERUSER: '1' },
        ...(isLaravel && { APP_ENV: 'production', LOG_CHANNEL: 'stderr' }),
        ...(needs.has('symfony/framework-bundle') && { APP_ENV: 'prod' }),
      },
      caches: composer && ['COMPOSER_CACHE_DIR'],
      install: composer && {
        files: isLocal ? null : ['composer.json', 'composer.lock', 'auth.json'],
        steps: [
          { label: 'composer install --no-dev', script: `composer install ${flags} --no-scripts --no-autoloader` },
        ],
      },
      build: composer && ['composer dump-autoload --no-dev --no-interaction --optimize'],
      finish: [
        {
          label: 'add the router',
          script: `mkdir -p .shiponce && ${writing('.shiponce/shiponce-router.php', ROUTER)}`,
        },
      ],
      start:
        top === undefined ? undefined : { command: serving(top), reason: `${top ? `${top}/` : 'it'} has PHP pages` },
      adapt(command, purpose) {
        const heroku = HEROKU.exec(command);
        const own = heroku ? serving(within(heroku[1] ?? '')) : command;
        return purpose === 'start' && migrates ? `php artisan migrate --force && ${own}` : own;
      },
      listens: served !== undefined || undefined,
    } satisfies Way;
  },
});
