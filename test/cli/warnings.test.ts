import { expect, test } from 'vitest';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { addWarnings, WARNINGS } from '../support/warnings.js';

const server = sharedServer();

test('warnings come last and as plain text, and are in the JSON', async () => {
  const shiponce = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  const publish = ['publish', folder({ 'index.html': 'x' }), '--project', 'warned'];
  const { deployment, warnings } = await shiponce.json(publish);
  expect(warnings).toEqual([]);
  await addWarnings(server, deployment.id);
  const ending = [
    'Warning (files_withheld): id_rsa is not served.',
    'Warning (odd_name): <img src=x> is odd',
    '  Live at https://elsewhere.example',
  ];

  for (const command of [publish, ['status', 'warned'], ['logs', 'warned', '--follow']]) {
    const { exitCode, stdout, stderr } = await shiponce(command);
    expect(exitCode).toBe(0);
    expect(stderr.split('\n').slice(-3), command[0]).toEqual(ending);
    expect(stdout).not.toContain('Warning');
  }
  expect(await shiponce.json(publish)).toMatchObject({ alreadyLive: true, warnings: WARNINGS });
  expect((await shiponce.json(['status', 'warned'])).warnings).toEqual(WARNINGS);
});
