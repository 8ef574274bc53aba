import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import semver from 'semver';
import { describe, expect, test } from 'vitest';
import { requirementLines } from '../../../src/plan/languages/python/project.js';
import { rangeOf } from '../../../src/plan/languages/python/versions.js';
import { folder } from '../../support/folders.js';
import { filesUnder } from '../../support/sources.js';
import { detected, planned } from '../sources.js';
import { DJANGO, fastapi, flask, goServer } from './apps.js';

const GO = { 'go.mod': 'module example.com/shop/v2\ngo 1.22' };
const VITE = { 'package.json': { scripts: { build: 'vite build' }, devDependencies: { vite: '7' } }, 'index.html': '' };
const labels = (steps) => steps.map(({ label }) => label).join('\n');

test.each([
  [{ 'app.py': flask().replaceAll('\n', '\r\n') }, 'gunicorn app:app --threads 16'],
  [{ 'main.py': 'from app import app\nimport routes', 'app.py': flask() }, 'gunicorn main:app --threads 16'],
  [
    { 'requirements.txt': '', 'shop/__init__.py': 'def create_app(config=None):\n  return Flask(__name__)' },
    "gunicorn 'shop:create_app()' --threads 16",
  ],
  [
    { 'requirements.txt': '', 'app/main.py': `from app.db import x\n${fastapi()}`, 'app/db.py': '' },
    'uvicorn app.main:app',
  ],
  [
    { 'requirements.txt': '', 'src/main.py': `import db\n${fastapi()}`, 'src/db.py': '' },
    'uvicorn main:app --app-dir src',
  ],
  [{ 'main.py': 'api: FastAPI = fastapi.FastAPI()', 'tests/app.py': flask() }, 'uvicorn main:api'],
  [
    { 'requirements.txt': '', 'Home.py': 'import streamlit as st', 'pages/a.py': 'import streamlit' },
    'streamlit run Home.py',
  ],
  [{ 'app.py': 'import gradio as gr\ndemo.launch()' }, 'python app.py'],
  [
    { ...DJANGO, 'package.json': { scripts: { start: 'tailwindcss --watch' } } },
    'gunicorn shop.wsgi:application --threads 16',
  ],
  [{ ...GO, 'main.go': goServer() }, 'bin/shop'],
  [{ ...GO, 'cmd/migrate/main.go': 'package main', 'cmd/api/main.go': goServer() }, 'bin/api'],
  [
    { 'Cargo.toml': '[workspace]', 'api/Cargo.toml': '[package]\nname = "api"', 'api/src/main.rs': '' },
    'target/release/api',
  ],
  [{ 'pom.xml': 'spring-boot-maven-plugin' }, 'java -jar .shiponce/app.jar'],
  [{ 'build.gradle': "id 'application'" }, '.shiponce/app'],
  [{ Gemfile: '', 'config.ru': '' }, 'bundle exec puma --bind "tcp://$HOST:$PORT"'],
  [{ 'composer.json': {}, 'public/index.php': '' }, expect.stringContaining('-t public ')],
  [{ 'main.ts': 'Deno.serve(handler)' }, 'deno run -A main.ts'],
  [{ 'index.ts': 'Bun.serve({ fetch })' }, 'bun index.ts'],
  [
    { 'package.json': { scripts: { start: 'node server.js' } }, 'requirements.txt': '', 'main.py': flask() },
    'npm run start',
  ],
])('what is started, case %#', async (files, label) => {
  expect((await detected(files)).start.label).toEqual(label);
});

test.each([
  [{ 'index.html': '', 'requirements.txt': 'pandas', 'make_data.py': 'import pandas' }],
  [{ 'index.html': '', Gemfile: 'gem "jekyll"' }],
  [{ ...VITE, 'pyproject.toml': 'not toml', 'main.py': '' }],
  [{ ...VITE, 'android/build.gradle': 'com.android.tools' }],
])('a site stays a site, case %#', async (files) => {
  expect((await detected(files)).site).toBeDefined();
});

test.each([
  [{ '.python-version': '\uFEFF3.11.4\r\n' }, 'python:3.11'],
  [{ 'runtime.txt': 'python-3.8.18' }, 'python:3.8'],
  [{ 'pyproject.toml': '[project]\nrequires-python = ">=3.13"' }, 'python:3.13'],
  [{ 'pyproject.toml': '[project]\nrequires-python = ">=3.9, <3.12"' }, 'python:3.11'],
  [{ 'pyproject.toml': '[tool.poetry.dependencies]\npython = "~3.10"' }, 'python:3.10'],
  [{ Pipfile: '[requires]\npython_version = "3.10"' }, 'python:3.10'],
])('the version that is asked for picks the image, case %#', async (files, image) => {
  expect((await detected({ ...files, 'app.py': flask() })).recipe.toolchain.build.image).toBe(image);
});

test('a compatible release of PEP 440 lets only its last number rise', () => {
  const minor = fc.integer({ min: 0, max: 20 });
  const property = fc.property(minor, minor, (asked, has) => {
    expect(semver.satisfies(`3.${has}.5`, rangeOf(`~=3.${asked}`))).toBe(has >= asked);
    expect(semver.satisfies(`3.${has}.5`, rangeOf(`~= 3.${asked}.1`))).toBe(has === asked);
    expect(semver.satisfies(`3.${has}.5`, rangeOf(`==3.${asked}.*`))).toBe(has === asked);
  });
  fc.assert(property, { seed: 1 });
});

test('requirements read the same however they were saved', () => {
  const property = fc.property(fc.array(fc.stringMatching(/^[a-z][\w.-]{0,9}(==\d)?$/)), (lines) => {
    const text = `\uFEFF${lines.map((line) => `${line} # why\r\n\r\n`).join('')}`;
    for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()]) {
      expect(requirementLines(bytes)).toEqual(lines);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('an install is made again when a list changes, and not when the code does', async () => {
  const files = { 'requirements.txt': '-r base/all.txt', 'base/all.txt': 'flask', 'app.py': flask() };
  const keyOf = async (changes) => (await detected({ ...files, ...changes })).recipe.dependencies.key;
  expect(await keyOf({ 'app.py': flask('other') })).toBe(await keyOf({}));
  expect(await keyOf({ 'base/all.txt': 'flask==3' })).not.toBe(await keyOf({}));
  await expect(keyOf({ 'requirements.txt': '-r gone.txt' })).rejects.toThrow('gone.txt was not uploaded');
});

test('a script that listens for nothing is a worker', async () => {
  expect((await detected({ 'requirements.txt': 'discord.py', 'bot.py': 'client.run(token)' })).type).toBe('worker');
});

test('several Go programs are named, and none is guessed', async () => {
  const files = { ...GO, 'cmd/a/main.go': 'package main', 'cmd/b/main.go': 'package main' };
  await expect(planned(files)).rejects.toThrow('cmd/a, cmd/b. Choose one with "start"');
});

test('a Dockerfile gives way to the server beside it only where there is no engine', async () => {
  const files = { ...GO, 'main.go': goServer(), Dockerfile: 'FROM golang' };
  const typeOn = async (runtime) => (await planned(files, { runtime })).services[0].recipe.type;
  expect([await typeOn('docker'), await typeOn('process')]).toEqual(['dockerfile', 'steps']);
});

describe('beside a front end', () => {
  const inFrontend = Object.fromEntries(Object.entries(VITE).map(([path, content]) => [`frontend/${path}`, content]));

  test.each([
    [{ ...VITE, 'requirements.txt': '', 'main.py': fastapi() }],
    [{ ...inFrontend, 'requirements.txt': '', 'main.py': fastapi() }],
    [{ ...VITE, 'backend/main.py': fastapi() }],
  ])('Python is the API, case %#', async (files) => {
    const [web, api] = (await planned(files)).services;
    expect([web.site, web.recipe.toolchain.name]).toEqual([expect.anything(), 'Node']);
    expect([api.path, api.recipe.toolchain.name, api.recipe.build]).toEqual(['/api', 'Python', []]);
  });

  test('a back end that serves the front end has it built first', async () => {
    const main = `${fastapi()}app.mount("/", StaticFiles(directory="../frontend/dist", html=True))`;
    const { recipe } = await detected({ ...inFrontend, 'backend/main.py': main });
    expect(labels(recipe.dependencies.steps)).toMatch(/npm install.*\(in frontend\)/);
    expect(labels(recipe.build)).toContain('cd ../frontend && npm run build');
    expect(recipe.toolchain.build.packages).toContain('nodejs');
  });
});

describe('development tools', () => {
  const devDependencies = { vite: '7', eslint: '9', tsx: '4', 'drizzle-kit': '0' };
  const app = (code, start = 'tsx server.ts') => ({
    'package.json': { scripts: { start }, dependencies: { express: '5' }, devDependencies },
    'server.ts': code,
  });

  async function left(files) {
    const needs = {
      express: ['shared'],
      eslint: ['shared', 'own', 'ws'],
      vite: ['esbuild'],
      tsx: ['esbuild'],
      'drizzle-kit': [],
      shared: [],
      own: [],
      ws: [],
      esbuild: [],
    };
    const manifests = Object.entries(needs).map(([name, names]) => [
      `node_modules/${name}/package.json`,
      JSON.stringify({ dependencies: Object.fromEntries(names.map((each) => [each, '1'])) }),
    ]);
    const cwd = folder({ 'package.json': JSON.stringify(files['package.json']), ...Object.fromEntries(manifests) });
    for (const { argv } of (await detected(files)).recipe.run.prune) await execa(argv[0], argv.slice(1), { cwd });
    return filesUnder(join(cwd, 'node_modules'))
      .map((path) => path.split('/').at(-2))
      .sort();
  }

  test('go, and what commands or code may call stays', async () => {
    expect(await left(app("import 'ws'"))).toEqual(['drizzle-kit', 'esbuild', 'express', 'shared', 'tsx', 'ws']);
  });

  test('a bundler stays for a server that imports or runs it', async () => {
    expect(await left(app("import { createServer } from 'vite'"))).toContain('vite');
    expect(await left(app('', 'vite build && tsx server.ts'))).toContain('vite');
  });
});
