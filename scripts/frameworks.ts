// Makes projects with the ecosystem's own generators, publishes each with no settings, and uses it in Chromium.
// Usage: npm run build && npx tsx scripts/frameworks.ts [part of a name]...
// It needs the npm registry and `chromium` on PATH, and takes about ten minutes.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { bin, spawnServer } from '../test/support/server-process.js';
import { openBrowser, tour } from './frameworks/browser.js';
import { FIRST, projects, SECOND } from './frameworks/projects.js';

const filters = process.argv.slice(2).map((filter) => filter.toLowerCase());
const chosen = projects.filter(
  ({ name }) => filters.length === 0 || filters.some((each) => name.toLowerCase().includes(each)),
);
const scratch = mkdtempSync(join(tmpdir(), 'shiponce-frameworks-'));
const browser = await openBrowser();

/** The folder that holds a Node of this major version, from the npm package `node`. */
async function nodeFolder(major) {
  const prefix = join(scratch, `node-${major}`);
  await execa('npm', ['install', '--prefix', prefix, `node@${major}`]);
  return join(prefix, 'node_modules/node/bin');
}

async function publish(server, directory) {
  const started = performance.now();
  const { stdout, all, failed } = await execa(
    process.execPath,
    [bin, 'publish', directory, '--project', 'trial', '--json'],
    {
      env: { SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token, SHIPONCE_DATA_DIR: server.env.SHIPONCE_DATA_DIR },
      all: true,
      reject: false,
    },
  );
  if (failed) throw new Error(all);
  const { id, url } = JSON.parse(stdout).deployment;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  return { url, seconds, log: (await server.api('GET', `/v1/deployments/${id}/logs`)).body };
}

async function attempt(project, home) {
  const directory = join(home, 'app');
  const PATH = [...(project.node ? [await nodeFolder(project.node)] : []), process.env.PATH].join(delimiter);
  const env = { PATH, CI: '1', npm_config_yes: 'true', NEXT_TELEMETRY_DISABLED: '1', ASTRO_TELEMETRY_DISABLED: '1' };
  await project.make({
    directory,
    run: (cwd, ...argv) => execa(argv[0], argv.slice(1), { cwd, env, stdin: 'ignore' }),
  });

  // Shiponce's own SQLite addon is built for this Node, so the server stays on it and only the app gets another.
  if (project.node) await execa('npm', ['install', '--save-dev', `node@${project.node}`], { cwd: directory, env });
  const server = await spawnServer({ SHIPONCE_DATA_DIR: join(home, 'data') });
  try {
    const first = await publish(server, directory);
    await tour(browser, first.url, FIRST);
    const page = join(directory, project.page);
    writeFileSync(page, readFileSync(page, 'utf8').replace(FIRST, SECOND));
    const second = await publish(server, directory);
    await tour(browser, second.url, SECOND);
    if (!second.log.includes('using the cached ones')) throw new Error(`The republish installed again:\n${second.log}`);
    const version = JSON.parse(
      readFileSync(join(directory, 'node_modules', project.package, 'package.json'), 'utf8'),
    ).version;
    const choice = /(Serving|Running) .*/.exec(first.log)[0];
    return `${project.package} ${version} | ${choice} | ${first.seconds} s | ${second.seconds} s`;
  } finally {
    await server.api('DELETE', '/v1/projects/trial');
    await server.stop();
  }
}

try {
  console.log('| project | version | detected | first publish | republish |\n|---|---|---|---|---|');
  for (const [index, project] of chosen.entries()) {
    const home = join(scratch, String(index));
    mkdirSync(home);
    try {
      console.log(`| ${project.name} | ${await attempt(project, home)} |`);
    } catch (error) {
      console.log(`| ${project.name} | FAILED | | | |`);
      console.error(error.message.slice(-5000));
      process.exitCode = 1;
    }
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
} finally {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
