// One of several processes that publish and deploy on the same database, each when its parent says so.
import { once } from 'node:events';

const [build, database, secretKey, presses] = process.argv.slice(2);
const { openPublisher } = await import(`${build}/index.js`);

const heard = (word) => new Promise((resolve) => process.on('message', (message) => message === word && resolve()));
const [open, press, finish] = ['open', 'press', 'finish'].map(heard);
let deploys = 0;

process.send('loaded');
await open;
const orchestrator = {
  async deploy() {
    deploys++;
    await finish;
  },
};
const publisher = await openPublisher({ database, secretKey, orchestrator });
process.send('opened');

await press;
const answers = await Promise.all(
  Array.from({ length: Number(presses) }, (_, index) =>
    publisher.publish({
      project: 'shop',
      source: 'v1',
      idempotencyKey: index % 2 ? `${process.pid} ${index}` : undefined,
    }),
  ),
);
process.send(answers);

const { status } = await publisher.wait(answers[0].deploymentId ?? answers[0].deployment.id);
await publisher.close();
process.send({ deploys, status });
await once(process, 'disconnect');
