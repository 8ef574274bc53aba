import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { cliUser, heard } from '../support/cli.js';
import { visit } from '../support/visit.js';
import { clientOf, scheduledApp } from './rig.js';

/** `shiponce run --project shop ...` as a user of this server. */
export function runner({ url, token }) {
  const shiponce = cliUser({ SHIPONCE_URL: url, SHIPONCE_TOKEN: token });
  return (words, options = {}) =>
    shiponce(['run', '--project', 'shop', ...words], { stripFinalNewline: false, ...options });
}

/** What commands and schedules do on every runtime. They are asked of `api`, which may be another process. */
export async function runsWork(server, api = server) {
  const [client, run] = [clientOf(api), runner(api)];
  await client.env.update('shop', { KEY: 'very-secret-value' });
  const files = scheduledApp(1, {
    volume: 'data',
    web: { volume: 'data' },
    start: 'echo $KEY; echo digest >> data/notes',
  });
  const { url, error } = await server.deploy('shop', files);
  expect(error).toBeNull();

  const input = randomBytes(5_000_000);
  const echoed = await run(['--', 'sh', '-c', 'cat; printf "$KEY\\377" >&2; exit 7'], { input, encoding: 'buffer' });
  expect([echoed.exitCode, Buffer.from(echoed.stderr).toString('latin1')]).toEqual([7, 'very-secret-value\xff']);
  expect(input.equals(echoed.stdout)).toBe(true);

  const scheduled = await client.runs.get((await client.schedules.run('shop', 'digest')).id, { wait: 60 });
  expect([scheduled.status, await client.runs.output(scheduled.id)]).toEqual(['succeeded', '[masked]\n']);
  const answer = await client.runs.exec('shop', {
    command: ['sh', '-c', 'cat >> data/notes; echo $KEY'],
    input: 'é\n',
  });
  expect(answer).toMatchObject({ run: { status: 'succeeded', service: 'web' }, output: '[masked]\n' });
  expect((await visit(url, '/notes')).text).toBe('digest\né\n');

  // It outlives the sweep after a publish, and ends with its client although its input is backed up.
  const waiting = run(['sh', '-c', 'echo up; sleep 300'], { input });
  await expect.poll(heard(waiting.stdout), { timeout: 30_000 }).toBe('up\n');
  expect((await server.deploy('other', scheduledApp(2, { web: { release: 'true' } }))).error).toBeNull();
  const [{ id, status }] = (await client.runs.list('shop')).runs;
  expect(status).toBe('running');
  waiting.kill('SIGKILL');
  expect(await client.runs.get(id, { wait: 30 })).toMatchObject({
    status: 'cancelled',
    reason: expect.stringMatching(/client/),
  });
  expect(await client.runs.output(id)).toBe('');
}
