import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AwsClient } from 'aws4fetch';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { freePort } from './ports.js';

/** Debian's own Python, which sees the package python3-swift. */
const PYTHON = '/usr/bin/python3';
const keys = { accessKeyId: 'test:tester', secretAccessKey: 'test-secret' };

export const hasS3 =
  spawnSync(PYTHON, ['-c', 'import importlib.util as u; exit(not u.find_spec("swift"))']).status === 0;

/** A throw-away S3 server on loopback. It checks signatures, and lists only ten keys a page. */
export async function startS3() {
  const directory = mkdtempSync(join(tmpdir(), 'shiponce-s3-'));
  const port = String(await freePort());
  const script = join(import.meta.dirname, 's3-server.py');
  const child = execa(PYTHON, [script, directory, port, keys.accessKeyId, keys.secretAccessKey], { reject: false });
  await new Promise((resolve, reject) => {
    child.stdout.once('data', resolve);
    child.then(({ stderr }) => reject(new Error(`The S3 server did not start:\n${stderr}`)));
  });
  let buckets = 0;

  return {
    /** The settings of a new, empty bucket, as environment variables. */
    async bucket() {
      const url = `http://127.0.0.1:${port}/bucket-${++buckets}`;
      const response = await new AwsClient({ ...keys, service: 's3', region: 'us-east-1', retries: 3 }).fetch(url, {
        method: 'PUT',
      });
      if (!response.ok) throw new Error(`Making a bucket gave ${response.status}: ${await response.text()}`);
      return {
        SHIPONCE_S3_URL: url,
        SHIPONCE_S3_ACCESS_KEY_ID: keys.accessKeyId,
        SHIPONCE_S3_SECRET_ACCESS_KEY: keys.secretAccessKey,
      };
    },
    async stop() {
      child.kill('SIGKILL');
      await child;
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

/** The settings of an empty bucket that lasts for one test. */
export async function testBucket() {
  const s3 = await startS3();
  onTestFinished(() => s3.stop());
  return s3.bucket();
}
