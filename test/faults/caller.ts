import { setTimeout as delay } from 'node:timers/promises';
import { request } from 'undici';

/** No deployment may take longer, whatever faults it meets. */
export const PATIENCE_MS = 180_000;
const TIMEOUT_MS = 3000;
const RETRY_MS = 400;

/** One project's calls to the API. Each try goes to any server, and its answer goes into the history. */
export function callerFor({ cluster, history, signal }, project, random) {
  // On a slow machine, time-outs that did not adapt would bury the servers in retries.
  let usualMs = 0;

  async function send(server, { method, path, body, key, wait = 0 }, timeoutMs) {
    const response = await request(server.url + path, {
      method,
      headers: {
        authorization: `Bearer ${project.token}`,
        ...(body && { 'content-type': 'application/json' }),
        ...(key && { 'idempotency-key': key }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(Math.ceil(timeoutMs + wait * 1000)),
    });
    return { status: response.statusCode, body: await response.body.json() };
  }

  /** A try that is given up may still arrive, as at a frozen server, so the retries are real duplicates. */
  async function call(asked, sent, isDone = (_body) => true) {
    const deadline = Date.now() + PATIENCE_MS;
    let timeoutMs = Math.max(TIMEOUT_MS, 3 * usualMs);
    while (!signal.aborted && Date.now() < deadline) {
      const { name, server } = random.pick(cluster.members);
      const start = Date.now();
      const answer = server && (await send(server, sent, timeoutMs).catch((error) => ({ error: error.message })));
      if (answer)
        history.calls.push({
          ...asked,
          key: sent.key,
          project: project.name,
          to: name,
          start,
          end: Date.now(),
          ...answer,
        });
      if (!answer?.status || answer.status === 503) {
        if (Date.now() - start >= timeoutMs) timeoutMs *= 1.5;
        await delay(RETRY_MS);
        continue;
      }
      if (sent.body) usualMs += (Date.now() - start - usualMs) / 4;
      if (isDone(answer.body)) return answer.body;
    }
    return {};
  }

  const post = (path, body, key) => ({ method: 'POST', path, body, key });
  const read = (id, wait, isDone) =>
    call(
      { action: 'follow', id },
      { method: 'GET', path: `/v1/deployments/${id}?wait=${wait}`, wait },
      ({ deployment }) => !deployment || isDone(deployment),
    );
  const base = `/v1/projects/${project.name}`;
  return {
    publish: ({ files, source }, { ifBusy = 'reject', key } = {}) =>
      call({ action: 'publish', source, ifBusy }, post(`${base}/publish`, { source: { files }, ifBusy }, key)),
    rollback: ({ id, source }, { ifBusy, key }) =>
      call({ action: 'rollback', id, source, ifBusy }, post(`${base}/rollback`, { deploymentId: id, ifBusy }, key)),
    cancel: (id) => call({ action: 'cancel', id }, post(`/v1/deployments/${id}/cancel`)),
    begun: (id) => read(id, 0.2, ({ status }) => status !== 'queued'),
    follow: (id) => read(id, 5, ({ finishedAt }) => finishedAt),
  };
}
