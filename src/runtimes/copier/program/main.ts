// The copier makes and restores snapshots. It runs beside the volumes, as a process or in a container of the Node image,
// so this folder imports nothing but Node's own modules. Each line of its input is a call, and each of its output an answer.
import { createInterface } from 'node:readline';
import { createCalls } from './calls.js';

const calls: Record<string, (...args: never[]) => Promise<unknown>> = createCalls();
const answer = (message: object) => process.stdout.write(`${JSON.stringify(message)}\n`);

createInterface({ input: process.stdin })
  .on('line', (line) => {
    const [name, ...args] = JSON.parse(line) as [string, ...never[]];
    calls[name]?.(...args).then(
      (result) => answer({ result }),
      ({ message, code }) => answer({ error: { message, code } }),
    );
  })
  // The server is done, or has died.
  .on('close', () => process.exit());
