import { expect, test } from 'vitest';
import { declaresVolumes, keepsWhatItWrites, shopOn } from '../scenarios/kept-files.js';
import { BASE, DOCKER, engineServer, SWARM } from './engine.js';

const timeout = 600_000;

test('what an app writes outlasts its containers', { timeout }, async () => {
  await keepsWhatItWrites(await engineServer(process.env.SHIPONCE_REGISTRY ? SWARM : DOCKER));
});

test('`volume` takes over what a container has', { timeout }, async () => {
  await declaresVolumes(await engineServer(DOCKER));
});

test("an image's VOLUMEs are kept, and a warning names what is written elsewhere", { timeout }, async () => {
  const shop = shopOn(await engineServer(DOCKER));
  const Dockerfile = `FROM ${BASE}\nWORKDIR /srv\nCOPY . .\nVOLUME /var/lib/shop\nCMD ["node", "server.js"]`;
  await shop.publish(1, { Dockerfile });
  await shop.ask(`write('/var/lib/shop/a', 'a'); write('/opt/b', 'b'); write('/store/c', 'c'); write('/tmp/d', 'd')`);
  const { warnings } = await shop.publish(2, { Dockerfile }, { volume: '/store' });
  expect(warnings).toMatchObject([
    { code: 'files_not_kept', message: expect.stringContaining('wrote /opt/b outside') },
  ]);
  expect(await shop.read('/var/lib/shop/a', '/opt/b', '/store/c')).toEqual(['a', null, 'c']);
});
