import { setTimeout as delay } from 'node:timers/promises';
import { visit } from '../support/visit.js';
import { randomFor } from './random.js';

const PER_GATEWAY = 2;
const PAUSE_MS = 40;
const HEALTH_PAUSE_MS = 100;
const HEALTH_TIMEOUT_MS = 2000;

/** Loads published projects through every living gateway, never retrying, and records what came back. */
export function startVisitors({ seed, cluster, history, apps }) {
  const urls = new Map();
  const open = new Set();
  let stopped = false;

  async function load({ name, server }, project) {
    if (!server) return;
    const url = Object.assign(new URL(urls.get(project)), { port: server.env.SHIPONCE_GATEWAY_PORT });
    const start = Date.now();
    const { status, text } = await visit(url, '/', { headersTimeout: 60_000 }).catch((error) => ({
      text: error.message,
    }));
    history.visits.push({ gateway: name, project, start, end: Date.now(), status, text: text.slice(-200) });
  }

  async function browse(member, visitor) {
    const random = randomFor(`${seed} visitor ${member.name} ${visitor}`);
    while (!stopped) {
      // Half of them keep to the Node apps, which have more ways to lose a request.
      const project = random.pick([...urls.keys()].filter((name) => visitor % 2 === 0 || apps.includes(name)));
      if (project) await load(member, project);
      await delay(PAUSE_MS);
    }
  }

  /** Asks as a balancer does, for which no answer in time is a failure too. */
  async function checkHealth(member) {
    while (!stopped) {
      const start = Date.now();
      const url = member.server && `http://127.0.0.1:${member.server.env.SHIPONCE_GATEWAY_PORT}`;
      const signal = AbortSignal.timeout(HEALTH_TIMEOUT_MS);
      const answer = url && (await visit(url, '/healthz', { signal }).catch(() => undefined));
      history.healthChecks.push({ gateway: member.name, start, end: Date.now(), passed: answer?.status === 200 });
      await delay(HEALTH_PAUSE_MS);
    }
  }

  const track = (visiting) => open.add(visiting.then(() => {}));
  for (const member of cluster.members) {
    track(checkHealth(member));
    for (let visitor = 0; visitor < PER_GATEWAY; visitor++) track(browse(member, visitor));
  }

  return {
    /** For a client that has just been told "succeeded": every gateway is asked at once whether that is so. */
    announce(project, url) {
      urls.set(project, url);
      for (const member of cluster.members) track(load(member, project));
    },
    async stop() {
      stopped = true;
      await Promise.all(open);
    },
  };
}
