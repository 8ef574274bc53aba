import { chmodSync, copyFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { newToken } from '../support/accounts.js';
import { userEnv } from '../support/cli.js';
import { folder, writeFiles } from '../support/folders.js';
import { testServer } from '../support/server.js';
import { bin } from '../support/server-process.js';
import { visit } from '../support/visit.js';

test("the git hook publishes pushes of main, with a project's token", async () => {
  const server = await testServer();
  const { token } = await newToken(server, server, { project: 'shop' });
  const programs = folder({ shiponce: `#!/bin/sh\nexec '${process.execPath}' '${bin}' "$@"\n` });
  chmodSync(join(programs, 'shiponce'), 0o755);
  const env = userEnv({
    SHIPONCE_URL: server.url,
    SHIPONCE_TOKEN: token,
    PATH: programs + delimiter + process.env.PATH,
  });
  const [bare, work] = [folder(), folder()];
  const git = (cwd, ...args) => execa('git', args, { cwd, env, extendEnv: false });

  await git(bare, 'init', '--bare');
  await git(bare, 'config', 'shiponce.project', 'shop');
  copyFileSync(join(import.meta.dirname, '../../deploy/ci/post-receive'), join(bare, 'hooks/post-receive'));
  await git(work, 'init');
  async function push(text, branch) {
    writeFiles(work, { 'index.html': text });
    await git(work, 'add', '.');
    await git(work, '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', text);
    return (await git(work, 'push', bare, `HEAD:refs/heads/${branch}`)).stderr;
  }

  const url = `http://shop.localhost:${server.env.SHIPONCE_GATEWAY_PORT}`;
  expect(await push('first', 'main')).toContain(url);
  expect(await push('draft', 'draft')).not.toContain('remote:');
  expect((await visit(url)).text).toBe('first');
});
