import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { freePort } from './ports.js';

export const ADMIN_TOKEN = 'test-admin-token-0123456789abcdef';

/** The built `shiponce` command. */
export const bin = join(process.env.SHIPONCE_TEST_BUILD ?? join(import.meta.dirname, '../../dist'), 'cli/main.js');

/** Runs `shiponce serve` on free ports and waits until it is ready. `settings` are environment variables. */
export async function spawnServer(settings, program = bin) {
  const env = {
    SHIPONCE_ADMIN_TOKEN: ADMIN_TOKEN,
    SHIPONCE_RUNTIME: 'process',
    SHIPONCE_API_PORT: String(await freePort()),
    SHIPONCE_GATEWAY_PORT: String(await freePort()),
    ...settings,
  };
  const child = execa(process.execPath, [program, 'serve'], {
    env,
    reject: false,
    buffer: false,
    forceKillAfterDelay: 60_000,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (data) => {
      output = (output + data).slice(-100_000);
    });
  const url = `http://127.0.0.1:${env.SHIPONCE_API_PORT}`;
  const token = env.SHIPONCE_ADMIN_TOKEN;

  while (!output.includes('Shiponce is ready')) {
    if (child.exitCode !== null || child.signalCode !== null) {
      await child;
      throw new Error(`The server did not start:\n${output}`);
    }
    await delay(20);
  }

  /** Calls the API and returns the status with the parsed body. */
  async function api(method, path, body, headers = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }), ...headers },
      body: body && JSON.stringify(body),
    });
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }

  const publish = (project, files, options, headers) =>
    api('POST', `/v1/projects/${encodeURIComponent(project)}/publish`, { source: { files }, ...options }, headers);

  /** The deployment once its status is final. */
  async function finished(id, headers) {
    for (;;) {
      const { status, body } = await api('GET', `/v1/deployments/${id}?wait=30`, undefined, headers);
      if (status !== 200) throw new Error(`Reading ${id} gave ${status}: ${JSON.stringify(body)}`);
      if (body.deployment.finishedAt) return body.deployment;
    }
  }

  /** Publishes and waits for the final status, whichever it is. */
  async function deploy(project, files, options, headers) {
    const { status, body } = await publish(project, files, options, headers);
    if (!body.deployment) throw new Error(`Publishing gave ${status}: ${JSON.stringify(body)}\n${output}`);
    return finished(body.deployment.id, headers);
  }

  async function stop(signal = 'SIGTERM') {
    child.kill('SIGCONT');
    child.kill(signal);
    return child;
  }

  return { url, token, env, pid: child.pid, output: () => output, api, publish, finished, deploy, stop };
}
