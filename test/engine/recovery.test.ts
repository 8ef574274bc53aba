import { test } from 'vitest';
import { killAtEachStage } from '../scenarios/recovery.js';
import { DOCKER, docker, engineServer, shortened } from './engine.js';

test('a publish completes after SIGKILL at each stage, and leaves no container behind', {
  timeout: 900_000,
}, async () => {
  const server = await engineServer(DOCKER);
  // A tool that was preparing a volume holds no claim, so it is swept only once it is ten minutes old.
  const leftovers = async () =>
    (await docker('ps', '-a', '--format', '{{.Names}} {{.State}}', ...server.filter)).filter(
      (line) => !/^shiponce-tool-\S+ (created|exited)$/.test(line),
    );
  await killAtEachStage(server, { leftovers, ...shortened({ stages: ['build', 'store', 'worker'] }) });
});
