import { expect, onTestFinished } from 'vitest';
import { visit } from '../support/visit.js';
import { nodeApp } from './apps.js';
import { startVisitors } from './visitors.js';

/** Republishes, a failed one and a rollback under 50 keep-alive clients, on whichever runtime the server has. */
export async function republishUnderLoad(server, { volume = false, republishes = 30, ...more } = {}) {
  const settings = { ...more, ...(volume && { volume: 'data' }) };
  const first = await server.deploy('shop', nodeApp(0, settings));
  expect(first.error).toBeNull();
  const visitors = startVisitors(first.url, { postPath: volume ? '/note' : '/' });
  onTestFinished(visitors.stop);
  const versionServed = async () => JSON.parse((await visit(first.url)).text).version;

  const deployments = [first];
  for (let version = 1; version <= republishes; version++) {
    deployments.push(await server.deploy('shop', nodeApp(version, settings)));
    expect(deployments.at(-1).error).toBeNull();
    expect(await versionServed()).toBe(String(version));
    await expect.poll(() => visitors.seen.versions.has(String(version))).toBe(true);
  }

  const broken = await server.deploy('shop', nodeApp('crash-now', settings));
  expect(broken.error).toMatchObject({
    code: 'start_failed',
    stage: 'releasing',
    message: expect.stringContaining('cannot start crash-now'),
  });
  expect(await versionServed()).toBe(String(republishes));

  const { body } = await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: deployments.at(-3).id });
  expect((await server.finished(body.deployment.id)).status).toBe('succeeded');
  expect(await versionServed()).toBe(String(republishes - 2));

  const { errors, posted } = await visitors.stop();
  expect(errors).toEqual([]);
  expect(posted.length).toBeGreaterThan(republishes);
  // Every acknowledged POST is in the volume, and none was sent twice.
  if (volume) expect((await visit(first.url, '/notes')).text.trim().split('\n').sort()).toEqual(posted.sort());
}
