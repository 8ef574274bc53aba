// The claim in front of your own hosting. Run it with `npm run example:library`.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { openPublisher } from 'shiponce';

const folder = await mkdtemp(join(tmpdir(), 'shiponce-example-'));
const hosted = new Map();

const publisher = await openPublisher({
  database: join(folder, 'publishing.db'),
  secretKey: randomBytes(32).toString('hex'),
  urlOf: (slug) => `https://${slug}.example.com`,
  orchestrator: {
    async deploy(claim) {
      // A rollback arrives with its release. Anything else is built here, by your own builder.
      const release = claim.release ?? (await build(claim));
      // This throws if the claim was lost, so a stale build never reaches the next line.
      await claim.promote(release);
      hosted.set(claim.slug, release.image);
    },
  },
});

async function build(claim) {
  claim.log(`Building commit ${claim.source}\n`);
  console.log(`building ${claim.source}`);
  await delay(300, undefined, { signal: claim.signal });
  return { image: `shop:${claim.source}` };
}

const press = () => publisher.publish({ project: 'shop', source: '4f2a9c1' });
for (const answer of await Promise.all([press(), press(), press()])) {
  const deployment = await publisher.wait(answer.outcome === 'busy' ? answer.deploymentId : answer.deployment.id);
  console.log(`${answer.outcome}: ${deployment.id} ${deployment.status} at ${deployment.url}`);
}
console.log('hosted:', Object.fromEntries(hosted));

await publisher.close();
await rm(folder, { recursive: true });
