import { expect } from 'vitest';
import { visit } from '../../support/visit.js';

/** Publishes files, which must go live. Gives the log, and functions that visit the app. */
export async function goLive(server, project, files) {
  const deployment = await server.deploy(project, files);
  const log = (await server.api('GET', `/v1/deployments/${deployment.id}/logs`)).body;
  expect(deployment.error, log).toBeNull();
  const ask = (path = '/', options) => visit(deployment.url, path, options);
  return { log, ask, get: async (path) => (await ask(path)).text };
}
