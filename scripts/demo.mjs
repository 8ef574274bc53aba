// Starts a server, presses Publish three times at once on the bundled example, and keeps serving.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { readConfig } from '../dist/config/config.js';
import { startServer } from '../dist/server/start-server.js';

const EXAMPLE = 'examples/hello';

const scratch = process.env.SHIPONCE_DATA_DIR ? undefined : mkdtempSync(join(tmpdir(), 'shiponce-demo-'));
const env = { SHIPONCE_DATA_DIR: scratch, SHIPONCE_ADMIN_TOKEN: randomBytes(24).toString('hex'), ...process.env };
const logger = pino({ level: 'warn' });
const running = [];

async function stop(exitCode) {
  for (const server of running.splice(0)) await server.stop();
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  process.exit(exitCode);
}
new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
}).then(() => stop(0));

async function start(settings) {
  running.push(await startServer(readConfig({ ...env, ...settings }), logger));
  return running.at(-1);
}

try {
  const { login } = await start({ SHIPONCE_ROLES: 'api,gateway' });
  const call = async (path, body) => {
    const headers = { authorization: `Bearer ${login.token}`, 'content-type': 'application/json' };
    const response = await fetch(login.url + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    return { ...(await response.json()), status: response.status };
  };
  const files = Object.fromEntries(
    readdirSync(EXAMPLE).map((name) => [name, { base64: readFileSync(join(EXAMPLE, name), 'base64') }]),
  );

  console.log(`Pressing Publish three times at once on ${EXAMPLE}\n`);
  const answers = await Promise.all(
    [1, 2, 3].map(() => call('/v1/projects/hello/publish', { source: { files }, force: true })),
  );
  // A static site is live within milliseconds. The orchestrator starts only now so that all three meet the same build.
  await start({ SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'demo-orchestrator' });

  const ends = [];
  for (const [index, { status, code, detail, deployment, deploymentId }] of answers.entries()) {
    const id = deployment?.id ?? deploymentId;
    if (!id) throw new Error(detail);
    ends.push((await call(`/v1/deployments/${id}?wait=60`)).deployment);
    const answer = deployment ? `${status} started the build ${id}` : `${status} ${code}, follows ${id}`;
    console.log(`  press ${index + 1}: ${answer}: ${ends[index].status}`);
  }
  if (ends.some((end) => end.status !== 'succeeded'))
    throw new Error(`The example did not go live: ${JSON.stringify(ends[0].error)}`);

  const builds = new Set(ends.map((end) => end.id)).size;
  console.log(
    `\n${builds} build, ${answers.filter((answer) => answer.code === 'publish_in_progress').length} followers\n`,
  );
  console.log(`Live at    ${ends[0].url}`);
  console.log(`Workspace  ${login.url}/#token=${encodeURIComponent(login.token)}`);
  console.log(
    `Your own   SHIPONCE_DATA_DIR=${env.SHIPONCE_DATA_DIR} node dist/cli/main.js publish FOLDER\n\nServing until Ctrl-C.`,
  );
} catch (error) {
  console.error(error.message);
  await stop(1);
}
