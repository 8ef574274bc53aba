import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { startVisitors } from '../scenarios/visitors.js';
import { onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const DISK_BYTES = 16 * 2 ** 20;

async function smallDisk() {
  const path = folder();
  await execa('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES}`, 'tmpfs', path]);
  onTestFinished(() => execa('umount', ['--lazy', path]).then(() => {}));
  const ballast = join(path, 'ballast');
  return {
    path,
    fill: () => expect(() => writeFileSync(ballast, Buffer.alloc(DISK_BYTES))).toThrow('ENOSPC'),
    free: () => rmSync(ballast),
  };
}

describe.skipIf(process.platform !== 'linux' || process.getuid() !== 0)('a data folder that fills up', () =>
  onEachDatabase('in mid-publish', (dialect) => {
    test('costs visitors nothing, says so, and lets the project be published once there is room', async () => {
      const disk = await smallDisk();
      const server = await testServer({ dialect, SHIPONCE_DATA_DIR: disk.path });
      const { url } = await server.deploy('shop', nodeApp('old'));
      const site = gatedSite('new');
      const { id } = (await server.publish('shop', site.files)).body.deployment;
      await expect
        .poll(async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body)
        .toContain('at the gate');

      const visitors = startVisitors(url, { clients: 5 });
      onTestFinished(visitors.stop);
      disk.fill();
      site.open();
      const refused = await server.publish('blog', { 'index.html': randomBytes(500_000).toString('hex') });
      expect(refused.body).toMatchObject({ code: 'disk_full', detail: expect.stringContaining('Free some') });
      // SQLite is on that disk too, and may have no room to record the end of the try.
      await expect.poll(server.output).toContain(`"deployment":"${id}"`);
      expect(await visitors.stop()).toMatchObject({ errors: [], versions: new Set(['old']) });

      disk.free();
      const { status, error } = await server.finished(id);
      expect(status === 'succeeded' ? 'resumed' : error.message).toMatch(/^resumed$|disk is full|no space left/i);
      expect((await server.deploy('shop', site.files)).status).toBe('succeeded');
      expect((await visit(url)).text).toBe('new');
    });
  }),
);
