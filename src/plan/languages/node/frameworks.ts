import semver from 'semver';
import { ShiponceError } from '../../../errors/error.js';
import { type SourceFiles, within } from '../../source-files.js';
import { type Package, scriptOf } from './package-json.js';

/** What a framework's build yields: files in one of `outputs`, or a server that `start` runs. */
export interface Framework {
  name: string;
  /** For an app with no `build` script. */
  build: string;
  /** It is also among the tools of servers and plain sites that it does not build. */
  isTool?: true;
  /** The subfolder that holds its page, if its settings name one. */
  root?: string;
  outputs?: string[];
  start?: string;
  buildEnv?: Record<string, string>;
  startEnv?: Record<string, string>;
  added?: Record<string, string>;
}

interface Clues {
  pkg: Package;
  /** The text of `<name>.config.js` or its like, without comments. */
  config(name: string): Promise<string>;
  read(path: string): Promise<string>;
}

const setting = (config: string, key: string) =>
  new RegExp(`\\b${key}["']?\\s*:\\s*["'\`]([\\w./-]+)["'\`]`).exec(config)?.[1];

/** By the dependency that gives each away. Those built on Vite come before it. */
const FRAMEWORKS: Record<string, (clues: Clues) => Framework | Promise<Framework>> = {
  async next({ pkg, config }) {
    const text = await config('next');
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

export async function frameworkOf(files: SourceFiles, pkg: Package): Promise<Framework | undefined> {
  const read = (path: string) => files.text(within(pkg.folder, path));
  async function config(name: string) {
    const texts = await Promise.all(['js', 'mjs', 'cjs', 'ts', 'mts'].map((type) => read(`${name}.config.${type}`)));
    return texts
      .join('\n')
      .replace(/^[ \t]*(\/\/|\/?\*).*/gm, '')
      .trim();
  }
  return Object.entries(FRAMEWORKS).find(([dependency]) => pkg.needs.has(dependency))?.[1]({ pkg, config, read });
}

function foreignAdapter(adapter: string, instead: string): ShiponceError {
  return new ShiponceError(
    'invalid_settings',
    `This app uses ${adapter}, whose output runs only on that host. Use ${instead}.`,
  );
}
