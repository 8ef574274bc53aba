// Makes one scheduled backup, in a process of its own, as compressing and encrypting would hold up a server's other work.
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../config/config.js';
import { messageOf } from '../errors/error.js';
import { backUp } from './back-up.js';
import { backupName, installationOf, openBackupBucket } from './bucket.js';

export interface Job {
  config: Config;
  installationId: string;
}

export type JobResult = { name: string; gaps: string[] } | { error: string };

async function run({ config, installationId }: Job, signal: AbortSignal): Promise<JobResult> {
  const bucket = openBackupBucket(config);
  const earlier = (await bucket.list()).filter((name) => installationOf(name) === installationId);
  const folder = join(config.dataDir, `backup-${config.instance}`);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { mode: 0o700 });
  try {
    const name = backupName(installationId, new Date());
    const { gaps } = await backUp(config, join(folder, name), { signal });
    // Not every store or key allows this, and the backup matters more.
    await bucket.dropUnfinished(installationId).catch(() => {});
    await bucket.upload(name, join(folder, name), signal);
    // An incomplete backup pushes out no whole one.
    const surplus = gaps.length > 0 ? [] : [...new Set([...earlier, name])].slice(0, -config.keepBackups);
    for (const old of surplus) await bucket.remove(old);
    return { name, gaps };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const stop = new AbortController();
process.once('disconnect', () => stop.abort(new Error('The server stopped.')));
const [job] = await once(process, 'message');
const result = await run(job, stop.signal).catch((error) => ({ error: messageOf(error) }));
if (process.connected) process.send?.(result, () => process.exit());
