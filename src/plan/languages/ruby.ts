import { relativeTo } from '../source-files.js';
import { lineFor, wantedIn } from './toolchains.js';
import { firstOf, language, textIn, type Way, writing } from './way.js';

/** Bundler works on a Gemfile of ours that reads the app's, so that the lock which it completes is not overwritten. */
const GEMFILE = `
eval_gemfile "Gemfile"
gem "puma" unless dependencies.any? { |each| each.name == "puma" }`;
const LIBRARIES = { pg: 'libpq5', mysql2: 'libmariadb3', sqlite3: 'libsqlite3-0', image_processing: 'libvips42' };

export const ruby = language({
  manifests: ['Gemfile', 'config.ru'],
  commands: /\b(ruby|bundle|rails|rake|rackup|puma|sidekiq|jekyll)\b/,
  outranksNode: ['config.ru'],
  applies: (folder) => firstOf(folder, ['Gemfile']) !== undefined,
  async wayOf(folder) {
    const { own, root, settings } = folder;
    const gemfile = await textIn(folder, 'Gemfile');
    const uses = (gem: string) => new RegExp(`^[ \\t]*gem[ (]+['"]${gem}['"]`, 'm').test(gemfile);
    const isRails = firstOf(folder, ['config/application.rb']) !== undefined;
    const isRack = firstOf(folder, ['config.ru']) !== undefined;
    const script = uses('sinatra') && firstOf(folder, ['app.rb', 'server.rb', 'main.rb']);
    // Bundler insists on the very version that a Gemfile names.
    const wanted =
      wantedIn('Gemfile', /^ruby[ (]+['"]([^'"]+)/m.exec(gemfile)?.[1]?.replace(/~> *(\d+\.\d+)$/, '^$1')) ??
      wantedIn('.ruby-version', /\d+\.\d+(\.\d+)?/.exec(await textIn(folder, '.ruby-version'))?.[0]);
    const line = /^\d+\.\d+\.\d+$/.test(wanted?.range ?? '') ? wanted?.range : lineFor(['3.4', '3.3', '3.2'], wanted);
    const vendored = own
      .below(root)
      .map((path) => relativeTo(root, path))
      .filter((path) => path.startsWith('vendor/cache/'));
    const migrate = isRails && firstOf(folder, ['config/database.yml']) ? 'bundle exec rails db:prepare' : undefined;
    const migrates = migrate && !settings.release && (settings.type ?? 'web') === 'web' && !settings.schedule;
    const usesServer = uses('pg') || uses('mysql2');
    const hasAssets = isRails && ['propshaft', 'sprockets-rails', 'sass-rails'].some(uses);
    return {
      toolchain: {
        name: 'Ruby',
        wanted,
        build: { image: `ruby:${line}` },
        run: { image: `ruby:${line}-slim` },
        programs: ['ruby', 'bundle', 'gem'],
        needs: ['bundle'],
        howToGet:
          'on Debian or Ubuntu run `apt install ruby-full bundler build-essential`, or see https://www.ruby-lang.org',
      },
      setup: 'export BUNDLE_GEMFILE="$PWD/Gemfile.shiponce"',
      runSetup: 'export BINDING="$HOST"',
      env: {
        ...{ BUNDLE_PATH: 'vendor/bundle', BUNDLE_WITHOUT: 'development:test', BUNDLE_SILENCE_ROOT_WARNING: '1' },
        ...{ RACK_ENV: 'production', RAILS_ENV: 'production', APP_ENV: 'production' },
        ...{ RAILS_LOG_TO_STDOUT: '1', RAILS_SERVE_STATIC_FILES: '1' },
      },
      packages: Object.entries(LIBRARIES).flatMap(([gem, library]) => (uses(gem) ? [library] : [])),
      install: {
        files: /\b(gemspec|eval_gemfile|require_relative)\b|path(:| *=>)/.test(gemfile)
          ? null
          : ['Gemfile', 'Gemfile.lock', '.ruby-version', '.tool-versions', ...vendored],
        before: [
          {
            label: 'prepare the install',
            script: `${writing('Gemfile.shiponce', GEMFILE)}\n[ ! -f Gemfile.lock ] || cp Gemfile.lock Gemfile.shiponce.lock`,
          },
        ],
        steps: ['bundle install'],
      },
      build: hasAssets ? ['SECRET_KEY_BASE_DUMMY=1 bundle exec rails assets:precompile'] : [],
      finish: isRails ? ['mkdir -p tmp/pids log'] : [],
      start: isRack
        ? { command: 'bundle exec puma --bind "tcp://$HOST:$PORT"', reason: 'there is a config.ru' }
        : script
          ? { command: `bundle exec ruby ${script} -o "$HOST" -p "$PORT"`, reason: 'it uses Sinatra' }
          : undefined,
      // A database on a server gets a release command instead.
      adapt: (command, purpose) =>
        purpose === 'start' && migrates && !usesServer ? `${migrate} && ${command}` : command,
      listens: isRack || Boolean(script) || undefined,
    } satisfies Way;
  },
});
