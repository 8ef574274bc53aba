import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { type Database, DatabaseAway } from '../database/database.js';
import type { GatewayStats } from '../gateway/protocol.js';
import { finishedDeployments } from './finished.js';
import { presentState } from './state.js';

export interface MetricsDeps {
  database: Database;
  gateway: { stats(): GatewayStats } | undefined;
}

export interface Metrics {
  contentType: string;
  /** The text that Prometheus reads. It goes without the database's figures while that is away. */
  scrape(): Promise<string>;
}

/** No label names a project or an account, so the number of series is fixed. */
export function createMetrics({ database, gateway }: MetricsDeps): Metrics {
  const own = new Registry();
  collectDefaultMetrics({ register: own });
  if (gateway) gatewayMetrics(own, gateway);
  const up = new Gauge({ name: 'shiponce_database_up', help: 'Whether the database answered.', registers: [own] });

  const shared = new Registry();
  const updates = [finishedDeployments(shared, database), presentState(shared, database)];

  async function scrape() {
    try {
      for (const update of updates) await update();
    } catch (error) {
      if (!(error instanceof DatabaseAway)) throw error;
      up.set(0);
      return own.metrics();
    }
    up.set(1);
    return `${await shared.metrics()}\n${await own.metrics()}`;
  }
  return { contentType: own.contentType, scrape };
}

function gatewayMetrics(registry: Registry, gateway: { stats(): GatewayStats }) {
  const registers = [registry];
  const gauges = [
    ['routes', 'routes', 'Routes that the gateway holds.'],
    ['workers', 'workers', "The gateway's workers."],
    ['connections', 'connections', 'Open connections of visitors.'],
    ['held', 'held_requests', 'Requests that wait for an app to start.'],
    ['cacheBytes', 'cache_bytes', 'Static files held in memory.'],
  ] as const;
  for (const [stat, name, help] of gauges) {
    new Gauge({
      name: `shiponce_gateway_${name}`,
      help,
      registers,
      collect() {
        this.set(gateway.stats()[stat]);
      },
    });
  }
  new Counter({
    name: 'shiponce_gateway_responses_total',
    help: 'Responses to visitors, by class of status.',
    labelNames: ['class'],
    registers,
    collect() {
      this.reset();
      for (const [name, count] of Object.entries(gateway.stats().responses)) this.inc({ class: name }, count);
    },
  });
}
