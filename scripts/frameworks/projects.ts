import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const [FIRST, SECOND, LINK, DEEP] = ['First version', 'Second version', 'Go deeper', 'The deep page'];

const HOME = `<div><h1>${FIRST}</h1><a href="/deep/page">${LINK}</a></div>`;
const DEEP_PAGE = `<h1>${DEEP}</h1>`;
const REACT_APP = `export default function App() { return window.location.pathname === '/' ? ${HOME} : ${DEEP_PAGE}; }`;

function write(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}

/**
 * `generate` runs beside the new folder `app`, `steps` inside it. `files` give the app two pages; `page` is the one
 * that gets edited. `node` is a major version that the framework needs.
 */
function project({ generate, before = {}, steps = [['npm', 'install']], files, ...rest }) {
  async function make({ directory, run }) {
    if (generate) await run(dirname(directory), 'npx', ...generate);
    write(directory, before);
    for (const step of steps) await run(directory, ...step);
    write(
      directory,
      typeof files === 'function' ? files((path) => readFileSync(join(directory, path), 'utf8')) : files,
    );
  }
  return { make, ...rest };
}

const viteReact = {
  package: 'vite',
  generate: ['create-vite', 'app', '--template', 'react-ts', '--no-interactive'],
  page: 'src/App.tsx',
  files: { 'src/App.tsx': REACT_APP },
};

// create-astro and create-nuxt download their templates from GitHub, so these follow each one's manual set-up.
const astro = (name, version, { adapter, node } = {}) =>
  project({
    name,
    node,
    package: 'astro',
    before: { 'package.json': { name: 'app', type: 'module', scripts: { dev: 'astro dev', build: 'astro build' } } },
    steps: [['npm', 'install', `astro@${version}`, ...(adapter ? [`@astrojs/node@${adapter}`] : [])]],
    page: 'src/pages/index.astro',
    files: {
      'src/pages/index.astro': HOME,
      'src/pages/deep/page.astro': DEEP_PAGE,
      ...(adapter && {
        'astro.config.mjs':
          "import node from '@astrojs/node';\nexport default { output: 'server', adapter: node({ mode: 'standalone' }) };",
      }),
    },
  });

const svelteKit = (name, sv, options, node) =>
  project({
    name,
    node,
    package: '@sveltejs/kit',
    generate: [`sv@${sv}`, 'create', 'app', '--template', 'minimal', '--types', 'ts', '--no-install', ...options],
    page: 'src/routes/+page.svelte',
    files: { 'src/routes/+page.svelte': HOME, 'src/routes/deep/page/+page.svelte': DEEP_PAGE },
  });

const html = (body) => `(request, response) => response.type('text/html').send(${JSON.stringify(body)})`;

export const projects = [
  project({ name: 'Vite, React', ...viteReact }),
  project({
    name: 'Vite, Vue',
    package: 'vue',
    generate: ['create-vite', 'app', '--template', 'vue', '--no-interactive'],
    page: 'src/App.vue',
    files: {
      'src/App.vue': `<script setup>const home = location.pathname === '/'</script>
        <template><template v-if="home">${HOME}</template><template v-else>${DEEP_PAGE}</template></template>`,
    },
  }),
  project({
    name: 'Express',
    package: 'express',
    generate: ['express-generator', '--view=ejs', '--git', 'app'],
    page: 'views/index.ejs',
    files: (read) => ({
      'views/index.ejs': HOME,
      'routes/index.js': `${read('routes/index.js')}\nrouter.get('/deep/page', ${html(DEEP_PAGE)});`,
    }),
  }),
  project({
    name: 'Fastify',
    package: 'fastify',
    generate: ['fastify-cli', 'generate', 'app'],
    page: 'routes/root.js',
    files: {
      'routes/root.js': `module.exports = async (app) => { app.get('/', ${html(HOME)}).get('/deep/page', ${html(DEEP_PAGE)}); };`,
    },
  }),
  project({
    name: 'Socket.IO',
    package: 'socket.io',
    before: { 'package.json': { name: 'app' } },
    steps: [['npm', 'install', 'express', 'socket.io']],
    page: 'index.js',
    files: {
      'index.html': `<body><script src="/socket.io/socket.io.js"></script><script>
        io({ transports: ['websocket'] }).emit('page', location.pathname, (page) => { document.body.innerHTML = page; });
        </script>`,
      'index.js': `const app = require('express')().use((request, response) => response.sendFile(__dirname + '/index.html'));
        require('socket.io')(app.listen(process.env.PORT)).on('connection', (socket) =>
          socket.on('page', (path, answer) => answer(path === '/' ? '${HOME}' : '${DEEP_PAGE}')));`,
    },
  }),
  project({
    name: 'pnpm workspace',
    package: 'typescript',
    generate: ['create-vite', 'app/apps/web', '--template', 'react', '--no-interactive'],
    before: {
      'package.json': { name: 'app', private: true },
      'pnpm-workspace.yaml': 'packages:\n  - apps/*\n  - packages/*\n',
      '.gitignore': 'node_modules\ndist\n',
      'packages/text/package.json': { name: 'text', main: 'dist/index.js', type: 'module', scripts: { build: 'tsc' } },
      'packages/text/tsconfig.json': { compilerOptions: { outDir: 'dist', module: 'esnext' }, files: ['index.ts'] },
    },
    steps: [
      ['npx', 'pnpm@10', 'add', '--workspace-root', '--save-dev', 'typescript'],
      ['npx', 'pnpm@10', '--filter', './apps/web', 'add', 'text@workspace:*'],
    ],
    page: 'packages/text/index.ts',
    files: {
      'packages/text/index.ts': `export const heading: string = '${FIRST}';`,
      'apps/web/src/App.jsx': `import { heading } from 'text';\n${REACT_APP.replace(FIRST, '{heading}')}`,
    },
  }),
  project({
    name: 'pnpm, newest, in packageManager',
    ...viteReact,
    steps: [
      ['sh', '-c', 'npm pkg set packageManager="pnpm@$(npm view pnpm version)"'],
      ['npx', 'pnpm@latest', 'install'],
    ],
  }),
  project({
    name: 'yarn classic',
    ...viteReact,
    steps: [['sh', '-c', 'npx yarn@1 install --ignore-engines --registry "$(npm config get registry)"']],
  }),
  project({
    name: 'yarn berry',
    ...viteReact,
    before: { 'yarn.lock': '' },
    steps: [
      [
        'sh',
        '-c',
        'YARN_NODE_LINKER=node-modules YARN_NPM_REGISTRY_SERVER="$(npm config get registry)" npx -p @yarnpkg/cli-dist yarn install --no-immutable',
      ],
    ],
  }),
  project({ name: 'bun', ...viteReact, steps: [['npx', 'bun', 'install']] }),
  svelteKit('SvelteKit, adapter-auto', 'latest', ['--no-add-ons']),
  svelteKit('SvelteKit, adapter-node', 'latest', ['--add', 'sveltekit-adapter=adapter:node'], 24),
  svelteKit('SvelteKit 3, adapter-auto', '1.0.0-next.7', ['--no-add-ons'], 24),
  astro('Astro 5, static', 5),
  astro('Astro 5, server', 5, { adapter: 9 }),
  astro('Astro, static', 'latest', { node: 24 }),
  astro('Astro, server', 'latest', { adapter: 'latest', node: 24 }),
  project({
    name: 'Next.js',
    package: 'next',
    // The default template downloads fonts while it builds, and the empty one does not.
    generate: ['create-next-app', 'app', '--yes', '--empty', '--use-npm', '--disable-git'],
    steps: [],
    page: 'app/page.tsx',
    files: {
      'app/page.tsx': `import Link from 'next/link';\nexport default function Home() { return ${HOME.replace(/(<\/?)a\b/g, '$1Link')}; }`,
      'app/deep/page/page.tsx': `export default function Deep() { return ${DEEP_PAGE}; }`,
    },
  }),
  project({
    name: 'Nuxt',
    node: 24,
    package: 'nuxt',
    before: {
      'package.json': { name: 'app', type: 'module', scripts: { build: 'nuxt build', postinstall: 'nuxt prepare' } },
      'nuxt.config.ts': 'export default defineNuxtConfig({ telemetry: false });',
      '.gitignore': 'node_modules\n.nuxt\n.output\n',
    },
    steps: [['npm', 'install', 'nuxt', 'vue', 'vue-router']],
    page: 'app/pages/index.vue',
    files: {
      'app/pages/index.vue': `<template>${HOME}</template>`,
      'app/pages/deep/page.vue': `<template>${DEEP_PAGE}</template>`,
    },
  }),
  project({
    name: 'Create React App',
    package: 'react-scripts',
    generate: ['create-react-app', 'app'],
    steps: [],
    page: 'src/App.js',
    files: { 'src/App.js': REACT_APP },
  }),
];
