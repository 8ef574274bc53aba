import semver from 'semver';
import { ShiponceError } from '../../../errors/error.js';
import { type SourceFiles, within } from '../../source-files.js';
import { FETCH_SERVER_PACKAGE, fetchServerOf } from './fetch-server.js';
import { type Package, scriptOf } from './package-json.js';
import { scriptsReachedBy } from './reached-scripts.js';

/** What a framework's build yields: files in one of `outputs`, or a server that `start` runs. */
export interface Framework {
  name: string;
  /** For an app with no `build` script. */
  build: string;
  /** The script that builds it for the web, if that is not `build`. False if no script does. */
  script?: string | false;
  /** It is also among the tools of servers and plain sites that it does not build. */
  isTool?: true;
  /** The subfolder that holds its page, if its settings name one. */
  root?: string;
  outputs?: string[];
  start?: string;
  /** What the log calls `start`, if that is too long to read. */
  startLabel?: string;
  buildEnv?: Record<string, string>;
  startEnv?: Record<string, string>;
  added?: Record<string, string>;
}

interface Clues {
  pkg: Package;
  /** The text of `<name>.config.js` or its like, without comments. */
  config(name: string): Promise<string>;
  read(path: string): Promise<string>;
  hasFolder(path: string): boolean;
}

const setting = (config: string, key: string) =>
  new RegExp(`\\b${key}["']?\\s*:\\s*["'\`]([\\w./-]+)["'\`]`).exec(config)?.[1];

/** By the dependency that gives each away. Those built on Vite come before it. Undefined if the app does not use it. */
const FRAMEWORKS: Record<string, (clues: Clues) => Framework | undefined | Promise<Framework | undefined>> = {
  async next({ pkg, config, hasFolder }) {
    const text = await config('next');
    const hasPages = ['app', 'pages', 'src/app', 'src/pages'].some(hasFolder);
    if (scriptOf(pkg, 'build') && !text && !hasPages && !runs('next', Object.values(pkg.json.scripts)))
      return undefined;
    const common = { name: 'Next.js', build: 'next build', buildEnv: { NEXT_TELEMETRY_DISABLED: '1' } };
    if (setting(text, 'output') === 'export' || scriptOf(pkg, 'build')?.includes('next export')) {
      return { ...common, outputs: ['out', setting(text, 'distDir') ?? 'out'] };
    }
    return { ...common, start: 'next start' };
  },

  nuxt({ pkg }) {
    const common = { name: 'Nuxt', build: 'nuxt build', buildEnv: { NUXT_TELEMETRY_DISABLED: '1' } };
    if (/\bnux[ti] generate\b/.test(scriptOf(pkg, 'build') ?? ''))
      return { ...common, outputs: ['.output/public', 'dist'] };
    return { ...common, start: 'node .output/server/index.mjs' };
  },

  async '@sveltejs/kit'({ pkg, config }) {
    const text = (await config('svelte')) + (await config('vite'));
    const adapter = /@sveltejs\/adapter-([\w-]+)/.exec(text || [...pkg.needs.keys()].join())?.[1] ?? 'node';
    const common = { name: 'SvelteKit', build: 'vite build' };
    if (adapter === 'static') return { ...common, outputs: [setting(text, 'pages') ?? 'build'] };
    const server = {
      ...common,
      start: `node ${setting(text, 'out') ?? 'build'}/index.js`,
      // Without these it takes its own origin to be https, and refuses form posts from http.
      startEnv: { PROTOCOL_HEADER: 'x-forwarded-proto', HOST_HEADER: 'x-forwarded-host' },
    };
    if (adapter === 'node') return server;
    if (adapter !== 'auto')
      throw foreignAdapter(`@sveltejs/adapter-${adapter}`, '@sveltejs/adapter-node or adapter-static');
    // adapter-auto builds nothing on a host that it does not know. This variable makes it choose adapter-node.
    const kit = semver.coerce(pkg.needs.get('@sveltejs/kit'))?.major ?? 2;
    const range = kit === 1 ? '1' : kit === 2 ? '5' : '>=6';
    const added = pkg.needs.has('@sveltejs/adapter-node') ? undefined : { '@sveltejs/adapter-node': range };
    return { ...server, buildEnv: { GCP_BUILDPACKS: 'true' }, added };
  },

  async astro({ config }) {
    const text = await config('astro');
    const common = { name: 'Astro', build: 'astro build', buildEnv: { ASTRO_TELEMETRY_DISABLED: '1' } };
    const output = setting(text, 'outDir') ?? 'dist';
    if (text.includes('@astrojs/node')) return { ...common, start: `node ${output}/server/entry.mjs` };
    const adapter = /@astrojs\/(vercel|netlify|cloudflare)/.exec(text)?.[0];
    if (adapter && setting(text, 'output') === 'server') throw foreignAdapter(adapter, '@astrojs/node');
    return { ...common, outputs: [output] };
  },

  async '@react-router/dev'({ config }) {
    const common = { name: 'React Router', build: 'react-router build' };
    if (/\bssr\s*:\s*false/.test(await config('react-router'))) return { ...common, outputs: ['build/client'] };
    return { ...common, start: 'react-router-serve build/server/index.js' };
  },

  async '@remix-run/dev'({ config }) {
    const text = await config('vite');
    if (!text) return { name: 'Remix', build: 'remix build', start: 'remix-serve build/index.js' };
    const common = { name: 'Remix', build: 'remix vite:build' };
    if (/\bssr\s*:\s*false/.test(text)) return { ...common, outputs: ['build/client'] };
    return { ...common, start: 'remix-serve build/server/index.js' };
  },

  '@tanstack/react-start': tanStackStart,
  '@tanstack/solid-start': tanStackStart,

  async expo({ pkg, config, read }) {
    const start = scriptOf(pkg, 'start');
    if (!pkg.needs.has('react-native-web') || (start && !runs('expo', [start]))) return undefined;
    const scripts = ['build', ...Object.keys(pkg.json.scripts)];
    const exportsWeb = (script = '') =>
      /\bexpo export(:web|\b(?!.*(-p|--platform)[= ](ios|android)))/.test(script.slice(0, 1000));
    const script = scripts.find((name) => exportsWeb(scriptOf(pkg, name))) ?? (false as const);
    const text = (await read('app.json')) + (await config('app'));
    const usesWebpack = pkg.needs.has('@expo/webpack-config') && setting(text, 'bundler') !== 'metro';
    const output = /--output-dir[= ]([\w./-]+)/.exec(scriptOf(pkg, script || '') ?? '')?.[1] ?? 'dist';
    const buildEnv = { EXPO_NO_TELEMETRY: '1', EXPO_OFFLINE: '1' };
    const common = {
      name: 'Expo',
      script,
      build: usesWebpack ? 'expo export:web' : 'expo export --platform web',
      buildEnv,
    };
    if (setting(text, 'output') !== 'server') return { ...common, outputs: [output, 'web-build'] };
    return { ...common, start: `expo serve ${output} --port "$PORT"`, startEnv: buildEnv };
  },

  async '@angular/cli'({ read }) {
    const text = await read('angular.json');
    const project = /"projects"\s*:\s*\{\s*"([\w.-]+)"/.exec(text)?.[1];
    const output = setting(text, 'outputPath') ?? setting(text, 'base') ?? `dist/${project}`;
    return { name: 'Angular', build: 'ng build', outputs: [`${output}/browser`, output] };
  },

  'react-scripts': () => ({ name: 'Create React App', build: 'react-scripts build', outputs: ['build'] }),
  '@vue/cli-service': () => ({ name: 'Vue CLI', build: 'vue-cli-service build', outputs: ['dist'] }),
  '@docusaurus/core': () => ({ name: 'Docusaurus', build: 'docusaurus build', outputs: ['build'] }),
  '@11ty/eleventy': () => ({ name: 'Eleventy', build: 'eleventy', outputs: ['_site', 'dist', 'public'] }),
  gatsby: () => ({ name: 'Gatsby', build: 'gatsby build', outputs: ['public'] }),

  async vite({ pkg, config }) {
    const text = await config('vite');
    const flag = /--outDir[= ]([\w./-]+)/.exec(scriptOf(pkg, 'build') ?? '')?.[1];
    const output = flag ?? setting(text, 'outDir') ?? 'dist';
    return {
      name: 'Vite',
      isTool: true,
      root: setting(text, 'root'),
      build: 'vite build',
      outputs: [within(setting(text, 'root') ?? '', output), output, 'dist', 'build'],
    };
  },
};

/** Where its server lands depends on whether Nitro is in the build, and on the host that the build is for. */
async function tanStackStart({ config }: Clues): Promise<Framework | undefined> {
  const text = (await config('vite')) + (await config('app'));
  if (!/@tanstack\/\w+-start\/(plugin|config)|vite-tanstack-config/.test(text)) return undefined;
  const preset = setting(text, 'preset');
  if (preset && /^(vercel|netlify|aws|azure|deno|firebase)/.test(preset))
    throw foreignAdapter(`Nitro's preset "${preset}"`, 'the preset "node-server", or none');
  return {
    name: 'TanStack Start',
    build: 'vite build',
    buildEnv: { NITRO_PRESET: 'node-server' },
    start: fetchServerOf([
      '.output/server/index.mjs',
      ...['index.mjs', 'server.js', 'index.js'].map((name) => `dist/server/${name}`),
    ]),
    startLabel: 'the server that the build makes',
    added: FETCH_SERVER_PACKAGE,
  };
}

/** The programs that build each framework, where that is not the name of its dependency. */
const PROGRAMS: Record<string, string> = {
  nuxt: 'nux[ti]',
  '@sveltejs/kit': 'vite|svelte-kit',
  '@react-router/dev': 'react-router',
  '@remix-run/dev': 'remix',
  '@tanstack/react-start': 'vite|vinxi',
  '@tanstack/solid-start': 'vite|vinxi',
  '@angular/cli': 'ng',
  'react-scripts': 'react-scripts|craco|react-app-rewired',
  '@vue/cli-service': 'vue-cli-service',
  '@docusaurus/core': 'docusaurus',
  '@11ty/eleventy': 'eleventy',
};

function runs(dependency: string, commands: string[]): boolean {
  const program = new RegExp(`(^|[\\s/"'&;(])(${PROGRAMS[dependency] ?? dependency})(\\.js)?($|[\\s"'&;)])`);
  return commands.some((command) => program.test(command));
}

/** A dependency may be left over, so the framework that the build runs comes first, and then one that any script runs. */
export async function frameworkOf(files: SourceFiles, pkg: Package): Promise<Framework | undefined> {
  const read = (path: string) => files.text(within(pkg.folder, path));
  async function config(name: string) {
    const texts = await Promise.all(['js', 'mjs', 'cjs', 'ts', 'mts'].map((type) => read(`${name}.config.${type}`)));
    return texts
      .join('\n')
      .replace(/^[ \t]*(\/\/|\/?\*).*/gm, '')
      .trim();
  }
  const hasFolder = (path: string) => files.hasFolder(within(pkg.folder, path));
  const present = Object.keys(FRAMEWORKS).filter((dependency) => pkg.needs.has(dependency));
  const inBuild = present.filter((each) => runs(each, scriptsReachedBy(pkg, ['npm run build'])));
  const inScripts = present.filter((each) => runs(each, Object.values(pkg.json.scripts)));
  for (const dependency of new Set([...inBuild, ...inScripts, ...present])) {
    const framework = await FRAMEWORKS[dependency]?.({ pkg, config, read, hasFolder });
    if (framework) return framework;
  }
  return undefined;
}

function foreignAdapter(adapter: string, instead: string): ShiponceError {
  return new ShiponceError(
    'invalid_settings',
    `This app uses ${adapter}, whose output runs only on that host. Use ${instead}.`,
  );
}
