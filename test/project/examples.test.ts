import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { onEachDatabase, postgresUrl } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const firstBlock = (page, language) =>
  readFileSync(`docs/${page}`, 'utf8').match(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``))[1];

/** Runs a page's first example where `shiponce` names this package. */
function runExample(page, env) {
  const file = join(process.env.SHIPONCE_TEST_BUILD, `${page}.mjs`);
  writeFileSync(file, firstBlock(page, 'js'));
  return execa('node', [file], { env, cwd: folder() });
}

test('the demo shows one build and two followers, and keeps serving', async () => {
  const env = {
    SHIPONCE_API_PORT: String(await freePort()),
    SHIPONCE_GATEWAY_PORT: String(await freePort()),
    SHIPONCE_RUNTIME: 'process',
  };
  const demo = execa('node', ['scripts/demo.mjs'], { env, reject: false });
  onTestFinished(() => demo.kill());
  let output = '';
  demo.stdout.on('data', (data) => {
    output += data;
  });
  await expect.poll(() => output).toContain('Serving until');
  expect(output).toContain('1 build, 2 followers');
  expect((await visit(output.match(/Live at +(\S+)/)[1])).text).toContain('Hello from Shiponce');
  demo.kill('SIGINT');
  expect((await demo).exitCode).toBe(0);
});

onEachDatabase('the reproduction', (dialect) => {
  test('counts one deploy with the claim, where the faulty way has three', async () => {
    const { stdout } = await execa('node', ['scripts/repro.mjs', ...(dialect === 'postgres' ? [postgresUrl] : [])]);
    const counts = (label) =>
      [...stdout.matchAll(new RegExp(`${label}: (\\d+)`, 'g'))].map((match) => Number(match[1]));
    expect(stdout).toContain(`Database: ${dialect}`);
    expect([counts('with the claim'), counts('the faulty way')]).toEqual([
      [1, 1, 1],
      [3, 3, 1],
    ]);
    expect(stdout).toContain('the silent one is superseded');
  });
});

test('the library example builds once for three presses', async () => {
  const { stdout } = await execa('node', ['examples/library/publish.mjs']);
  expect(stdout.match(/^\w+/gm).sort()).toEqual(['accepted', 'building', 'busy', 'busy', 'hosted']);
  expect(stdout.match(/succeeded/g)).toHaveLength(3);
});

test('the example of docs/embedding.md runs', async () => {
  expect((await runExample('embedding.md', { SECRET_KEY: 'k'.repeat(32) })).stdout).toBe(
    'succeeded https://shop.example.com',
  );
});

test('the examples of docs/sdk.md and docs/api.md publish', async () => {
  const server = await testServer();
  const env = { SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token };
  expect((await visit((await runExample('sdk.md', env)).stdout)).text).toBe('<h1>Hello</h1>');
  const { deployment } = JSON.parse((await execa('sh', ['-c', firstBlock('api.md', 'sh')], { env })).stdout);
  expect((await visit((await server.finished(deployment.id)).url)).text).toBe('<h1>Hi</h1>');
});
