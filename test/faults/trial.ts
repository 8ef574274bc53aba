import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../support/server-process.js';
import { readAudit } from './audit.js';
import { PATIENCE_MS } from './caller.js';
import { clientFor } from './client.js';
import { startCluster } from './cluster.js';
import { injectFaults } from './faults.js';
import { swarmWorker } from './swarm-node.js';
import { startVisitors } from './visitors.js';

const TENANTS = 7;
/** A build or an app costs as much as many plain sites, so only a few projects have them. */
const CODE_AMONG_FIRST = 18;
const MAIL_MS = 5000;

/** How often each kind of version is published. Only the admin may run code, so tenants have plain sites. */
const MIXES = {
  plain: { site: 24, brokenSettings: 1 },
  built: { site: 40, builtSite: 3, slowBuild: 1, brokenBuild: 1 },
  app: { app: 8, site: 2, brokenApp: 1 },
};

/** Runs clients, visitors and faults against a cluster, and returns the history. `watch` may read it on the way. */
export async function runTrial({ directory, defer, signal, watch, ...options }) {
  const { seed, publishes, faults, minutes = Number.POSITIVE_INFINITY, swarm } = options;
  const worker = swarm ? await swarmWorker() : undefined;
  if (worker) defer(worker.close);
  const cluster = await startCluster({ directory, swarm, defer });
  const projects = await planProjects(cluster, options.projects, swarm);
  const journal = join(directory, 'builds');
  writeFileSync(journal, '');

  const history = { start: Date.now(), versions: [], calls: [], visits: [], healthChecks: [], faults: [], closing: [] };
  const apps = projects.filter(({ kinds }) => kinds === MIXES.app).map(({ name }) => name);
  const visitors = startVisitors({ seed, cluster, history, apps });
  defer(visitors.stop);
  const accepted = new Set();
  const world = { seed, cluster, history, journal, accepted, visitors, worker, signal };

  async function read() {
    // What the outside saw is fixed first, so that the audit trail covers all of it.
    const seen = structuredClone(history);
    const builds = readFileSync(journal, 'utf8').split('\n').slice(0, -1);
    const stored = await readAudit(cluster.postgres.url);
    const emails = cluster.smtp.messages.map(({ to, text, headers }) => ({
      to,
      text,
      messageId: headers.find(({ key }) => key === 'message-id').value,
    }));
    const recipients = Object.fromEntries(projects.map(({ name, email }) => [name, email]));
    const output = cluster.members.map((member) => member.output + (member.server?.output() ?? '')).join('');
    return { ...seen, ...stored, builds, emails, recipients, output, workerAddress: worker?.address, end: Date.now() };
  }

  // A run that makes no headway goes on to its end, where the checker finds what is stuck.
  let headway = { size: 0, at: Date.now() };
  function progress() {
    if (accepted.size > headway.size) headway = { size: accepted.size, at: Date.now() };
    if (Date.now() - headway.at > PATIENCE_MS) return 1;
    return Math.max(accepted.size / publishes, (Date.now() - history.start) / (minutes * 60_000));
  }

  let calm = false;
  const clients = projects.map((project) => clientFor(world, project));
  // The first image takes long to build, and a node that stops before any app runs would show nothing.
  if (swarm)
    for (const [index, { name }] of projects.entries()) if (apps.includes(name)) await clients[index].conclude('app');
  const working = Promise.all(clients.map((client) => client.work(() => signal.aborted || (calm && progress() >= 1))));
  defer(watch({ read, done: () => ({ publishes: accepted.size, faults: history.faults.length }) }));
  await injectFaults(world, faults, progress);
  calm = true;
  await working;

  if (!signal.aborted) {
    // However short the run, it has a build and a failure to check.
    if (!swarm) await clients[0].conclude('builtSite');
    await clients[0].conclude('brokenSettings');
    const closing = await Promise.all(clients.map((client) => client.conclude('site')));
    history.closing = projects.map(({ name }, index) => ({ project: name, status: closing[index]?.status }));
    await waitForMail(cluster);
  }
  await visitors.stop();
  return read();
}

async function planProjects({ members: [{ server }], smtp }, count, swarm) {
  const admin = { token: ADMIN_TOKEN, email: smtp.env.SHIPONCE_ADMIN_EMAIL };
  const tenants = [];
  for (let index = 0; index < TENANTS; index++) {
    const email = `tenant${index}@example.com`;
    const { status, body } = await server.api('POST', '/v1/accounts', { name: `tenant${index}`, email });
    if (status !== 201) throw new Error(`An account was refused: ${JSON.stringify(body)}`);
    tenants.push({ token: body.token, email });
  }
  return Array.from({ length: count }, (_, index) => {
    const name = `p${index}`;
    const runsCode = index < CODE_AMONG_FIRST;
    if (runsCode && index % (swarm ? 4 : 8) === 1) return { name, ...admin, kinds: MIXES.app };
    // A build in a container cannot write to the journal.
    if (runsCode && index % 6 === 0) return { name, ...admin, kinds: swarm ? MIXES.plain : MIXES.built };
    return { name, ...tenants[index % TENANTS], kinds: MIXES.plain };
  });
}

/** An email whose sender was killed is due again only after a minute, and is then counted as still in the outbox. */
async function waitForMail({ postgres }) {
  const deadline = Date.now() + MAIL_MS;
  while (Date.now() < deadline && (await readAudit(postgres.url)).unsentEmails.length > 0) await delay(250);
}
