import { setTimeout as delay } from 'node:timers/promises';
import { Client } from 'undici';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { wholeApp } from './whole-app.js';

const CLIENTS_PER_GATEWAY = 4;

/** The private service changes with every third release. */
const storeOf = (version) => String(Math.floor(version / 3));

export const read = async (url, path) => JSON.parse((await visit(url, path)).text);

/** Waits until the site, the API and the one worker are of this version, and gives what the store says. */
export async function expectWholeRelease(url, version) {
  const versions = async () => {
    const [site, api] = [await read(url, '/'), await read(url, '/api')];
    expect([site.version, api.version, api.store.overlaps]).toEqual([version, version, []]);
    return api.store;
  };
  await versions();
  await expect.poll(async () => (await versions()).workers).toEqual([version]);
  return versions();
}

/** Presses Publish three times at once, checks that this made one deployment, and gives it with its log. */
export async function pressThreeTimes(server, files) {
  const presses = await Promise.all([1, 2, 3].map(() => server.publish('shop', files)));
  expect(presses.map(({ status }) => status).sort(), JSON.stringify(presses[0].body)).toEqual([202, 409, 409]);
  const [id, ...others] = new Set(presses.map(({ body }) => body.deploymentId ?? body.deployment.id));
  const deployment = await server.finished(id);
  expect([deployment.error, others], deployment.error?.message).toEqual([null, []]);
  return { ...deployment, log: (await server.api('GET', `/v1/deployments/${id}/logs`)).body };
}

/** An app of five services goes live and is republished under visitors of two gateways, on any runtime. */
export async function republishWholeApp(start, { republishes: last = 30, api } = {}) {
  // With one worker in a gateway, the order of its answers is the order of its routes.
  const server = await start({ SHIPONCE_GATEWAY_WORKERS: '1' });
  const port = String(await freePort());
  await testServer({
    ...server.env,
    SHIPONCE_ROLES: 'gateway',
    SHIPONCE_INSTANCE: 'edge',
    SHIPONCE_GATEWAY_PORT: port,
  });
  const { url, log } = await pressThreeTimes(server, wholeApp(0, storeOf(0), api));
  expect(log.match(/^\[.*(?= reached build$)/gm).sort()).toEqual(['[api, mailer, digest]', '[site]', '[store]']);
  await expectWholeRelease(url, '0');

  const urls = [url, Object.assign(new URL(url), { port }).href];
  const visitors = urls.map(startPageVisitors);
  const stores = ['0'];
  for (let version = 1; version <= last; version++) {
    expect((await server.deploy('shop', wholeApp(version, storeOf(version), api))).error).toBeNull();
    if (storeOf(version) !== stores.at(-1)) stores.push(storeOf(version));
    for (const each of urls) expect((await expectWholeRelease(each, String(version))).starts).toEqual(stores);
  }

  // The new store has run by the time that the API fails, and no visitor may have met it.
  expect((await server.deploy('shop', wholeApp('crash', 'never live', api))).error).toMatchObject({ service: 'api' });
  await expectWholeRelease(url, String(last));
  const mixed = ({ answers }) => answers.filter(({ version, store }) => store && store !== storeOf(version));
  expect(visitors.flatMap(mixed)).toEqual([]);

  const { id } = await server.deploy('shop', wholeApp(last, 'changed alone', api));
  expect((await expectWholeRelease(url, String(last))).version).toBe('changed alone');
  expect((await server.api('GET', `/v1/deployments/${id}/logs`)).body.match(/^.*Starting the app/gm)).toHaveLength(1);

  for (const { stop, errors, answers } of visitors) {
    await stop();
    expect(errors).toEqual([]);
    expect(new Set(answers.map(({ version }) => version)).size).toBe(last + 1);
  }
  // The schedule is due every minute.
  const runs = async () => (await read(url, '/api')).store.runs;
  await expect.poll(runs, { timeout: 120_000, interval: 250 }).not.toEqual([]);
  return server;
}

/** Clients that load the page and call its API in turn, and never retry. An answer older than an earlier one is an error. */
function startPageVisitors(url) {
  const { host, port } = new URL(url);
  const [errors, answers] = [[], []];
  let newest = 0;
  let stopped = false;

  async function browse(visitor) {
    const client = new Client(`http://127.0.0.1:${port}`);
    for (let turn = visitor; !stopped && turn < 100_000; turn++) {
      const [path, least] = [turn % 2 ? '/api' : '/', newest];
      try {
        const { statusCode, body } = await client.request({
          method: 'GET',
          path,
          headers: { host },
          idempotent: false,
        });
        const text = await body.text();
        if (statusCode !== 200) throw new Error(`${statusCode} ${text.slice(-300)}`);
        const { version, store } = JSON.parse(text);
        if (!(Number(version) >= least)) throw new Error(`version ${version} after ${least}`);
        newest = Math.max(newest, version);
        answers.push({ version, store: store?.version });
      } catch (error) {
        errors.push(`${path}: ${error.message}`);
      }
      await delay(20);
    }
    await client.close();
  }

  const browsing = Promise.all(Array.from({ length: CLIENTS_PER_GATEWAY }, (_, visitor) => browse(visitor)));
  async function stop() {
    stopped = true;
    await browsing;
  }
  onTestFinished(stop);
  return { errors, answers, stop };
}
