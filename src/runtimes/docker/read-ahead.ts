import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Container } from 'dockerode';

const LOOK_EVERY_MS = 400;
/** More than the engine and its pipes can hold of a container's output. */
const REST_BYTES = 4 * 2 ** 20;
const MAX_BYTES = 64 * 2 ** 20;

/**
 * A container's output for a reader that may be slow. Two seconds after a container ends, the engine drops what has
 * not been taken, so from its end on the rest is taken into memory.
 */
export function readAhead(container: Container, output: Readable): Readable {
  const ahead = new PassThrough().on('drain', () => output.resume());
  let limit = 0;

  // In those two seconds the engine answers no question about the container.
  const mayHaveEnded = () =>
    Promise.race([
      container.inspect().then(
        ({ State }) => !State.Running,
        () => true,
      ),
      delay(LOOK_EVERY_MS, true, { ref: false }),
    ]);
  const looking = setInterval(async () => {
    if (!output.isPaused() || !(await mayHaveEnded())) return;
    limit = Math.min(ahead.writableLength + REST_BYTES, MAX_BYTES);
    if (ahead.writableLength < limit) output.resume();
  }, LOOK_EVERY_MS);

  output
    .on('data', (chunk) => {
      if (!ahead.write(chunk) && ahead.writableLength >= limit) output.pause();
    })
    .on('close', () => {
      clearInterval(looking);
      ahead.end();
    });
  return ahead;
}
