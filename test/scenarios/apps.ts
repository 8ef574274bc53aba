import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

const SERVER = `
const fs = require('node:fs');
const version = fs.readFileSync(__dirname + '/version', 'utf8');
if (version.startsWith('crash')) throw new Error('cannot start ' + version);
const server = require('node:http').createServer(async (request, response) => {
  let body = '';
  for await (const chunk of request) body += chunk;
  if (request.url === '/exit') return response.end(() => process.exit(3));
  if (request.url === '/note') fs.appendFileSync('data/notes', body + '\\n');
  if (request.url === '/notes') return response.end(fs.readFileSync('data/notes'));
  if (request.url === '/print') console.log(body);
  const answer = JSON.stringify({ version, body, env: process.env, boot });
  setTimeout(() => response.end(answer), request.url === '/slow' ? 150 : 0);
});
const boot = require('node:crypto').randomUUID();
require('./wait.js')('start').then(() => server.listen(process.env.PORT));
process.on('SIGTERM', () => process.exit(0));
`;

/** Waits at the test's barrier. Containers cannot reach one, so there `STALL` names a stage that takes a while. */
const WAIT = `
const wait = async (stage) => {
  console.log('reached ' + stage);
  if (process.env.BARRIER) await fetch(process.env.BARRIER + '/' + stage);
  if (process.env.STALL === stage + '_stage') await new Promise((resolve) => setTimeout(resolve, 3000));
};
if (require.main === module) wait(process.argv[2]);
module.exports = wait;
`;

/** A Node app with no dependencies that reports its version, env and request body. A version `crash…` exits at start. */
export function nodeApp(version, { build, ...settings } = {}) {
  return {
    'package.json': JSON.stringify({ scripts: { start: 'node server.js', ...(build && { build }) } }),
    'server.js': SERVER,
    'wait.js': WAIT,
    version: String(version),
    ...(Object.keys(settings).length > 0 && { 'shiponce.json': JSON.stringify(settings) }),
  };
}

/** A loopback server at which the process runtime's builds and apps wait, stage by stage, until the test lets them go. */
export async function startBarrier() {
  const held = new Set();
  const waiting = [];
  const arrivals = [];
  const server = createServer((request, response) => {
    const stage = request.url.slice(1);
    const arrival = { stage, gone: false };
    response.on('close', () => Object.assign(arrival, { gone: true }));
    arrivals.push(arrival);
    if (held.has(stage)) waiting.push({ stage, response });
    else response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return {
    env: { BARRIER: `http://127.0.0.1:${server.address().port}` },
    hold: (stage) => held.add(stage),
    /** Those that came to this stage, and whether each has since gone. */
    arrivals: (stage) => arrivals.filter((arrival) => arrival.stage === stage),
    /** Lets later arrivals pass, and keeps those that wait. */
    open: (stage) => held.delete(stage),
    release(stage) {
      held.delete(stage);
      for (const waiter of waiting) if (waiter.stage === stage) waiter.response.end();
    },
  };
}
