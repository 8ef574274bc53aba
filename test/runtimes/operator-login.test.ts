import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { operatorLogin } from '../../src/runtimes/docker/operator-login.js';
import { folder } from '../support/folders.js';

test("an image is pulled with its own registry's login and no other", async () => {
  const saved = {
    auths: { 'https://index.docker.io/v1/': { auth: btoa('hub:a:b') } },
    credHelpers: { 'helped.example': 'test' },
  };
  const home = folder({
    'config.json': JSON.stringify(saved),
    'docker-credential-test': '#!/bin/sh\necho "{ \\"Username\\": \\"$1\\", \\"Secret\\": \\"$(cat)\\" }"',
  });
  chmodSync(join(home, 'docker-credential-test'), 0o755);
  vi.stubEnv('DOCKER_CONFIG', home).stubEnv('PATH', `${home}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const login = (image) => operatorLogin({ registry: 'own.example:5000', registryAuth: 'me:mine' }, image);

  expect(await login('denoland/deno:debian')).toMatchObject({ username: 'hub', password: 'a:b' });
  expect(await login('own.example:5000/node')).toMatchObject({ username: 'me', password: 'mine' });
  expect(await login('helped.example/node')).toMatchObject({ username: 'get', password: 'helped.example' });
  expect(await login('other.example/node')).toBeUndefined();
});
