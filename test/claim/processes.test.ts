import { fork } from 'node:child_process';
import { on } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { emptyDatabase, onEachDatabase } from '../support/databases.js';
import { SECRET_KEY } from './rig.js';

onEachDatabase('several processes', (dialect) => {
  test('migrate an empty database at once, and their 100 publishes give one deploy', async () => {
    const args = [process.env.SHIPONCE_TEST_BUILD, await emptyDatabase(dialect), SECRET_KEY, '25'];
    const children = Array.from({ length: 4 }, () =>
      fork(join(import.meta.dirname, 'presser.mjs'), args, { execArgv: [] }),
    );
    onTestFinished(() => children.forEach((child) => void child.kill()));
    const inboxes = children.map((child) => on(child, 'message', { close: ['exit'] }));
    const fromAll = () => Promise.all(inboxes.map(async (inbox) => (await inbox.next()).value[0]));
    const tellAll = (word) => {
      for (const child of children) child.send(word);
      return fromAll();
    };

    await fromAll();
    await tellAll('open');
    const answers = (await tellAll('press')).flat();
    const won = answers.filter((answer) => answer.outcome === 'accepted');
    expect(won).toHaveLength(1);
    expect(answers.filter((answer) => answer.sameInputs && answer.deploymentId === won[0].deployment.id)).toHaveLength(
      99,
    );

    const ends = await tellAll('finish');
    expect(ends.map((end) => end.status)).toEqual(Array(4).fill('succeeded'));
    expect(ends.map((end) => end.deploys).sort()).toEqual([0, 0, 0, 1]);
  });
});
