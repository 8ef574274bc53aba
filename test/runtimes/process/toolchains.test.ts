import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findToolchain } from '../../../src/runtimes/process/toolchains.js';
import { folder } from '../../support/folders.js';

const toolchain = { name: 'Snake', programs: ['snake'], howToGet: 'ask a charmer' };

async function chosen(more, versions = ['3.9.1', '3.11.7', '3.13.0']) {
  const paths = versions.map((version) => `.pyenv/versions/${version}/bin/snake`);
  const home = folder(
    Object.fromEntries(paths.map((path, index) => [path, `#!/bin/sh\necho Snake ${versions[index]}`])),
  );
  for (const path of paths) chmodSync(join(home, path), 0o755);
  const log = [];
  const { version } = await findToolchain({ ...toolchain, ...more }, (text) => log.push(text), home);
  return `${version} ${log}`;
}
const asking = (range) => ({ wanted: { range, from: 'its file' } });

test('the version that an app asks for is used, and the nearest with a note if the machine lacks it', async () => {
  expect(await chosen(asking('3.11'))).toMatch(/^3.11.7 Using/);
  expect(await chosen({ ...asking('>=3.9'), preferred: '3.11' })).toMatch(/^3.11.7 Using/);
  expect(await chosen(asking('3.10'))).toMatch(/^3.11.7 Note: its file asks for Snake 3.10.*ask a charmer/);
  expect(await chosen(asking('3.14'))).toMatch(/^3.13.0 Note/);
});

test('what is missing is named, with how to get it', async () => {
  const missing = (name) => ({
    code: 'toolchain_missing',
    message: expect.stringMatching(`\`${name}\`.*ask a charmer`),
  });
  await expect(chosen({}, [])).rejects.toMatchObject(missing('snake'));
  await expect(chosen({ needs: ['basket'] })).rejects.toMatchObject(missing('basket'));
});
