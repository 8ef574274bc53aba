import { createReadStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import type { Config } from '../config/config.js';
import { connectBucket, elements } from '../sources/stores/bucket.js';

/** S3 takes 10,000 parts of at least 5 MiB, and no single request of more than 5 GB. */
const PART_BYTES = 64 * 2 ** 20;
const MOST_PARTS = 10_000;

export type BackupBucket = ReturnType<typeof openBackupBucket>;

/** Names sort by time, and hold the installation's id, so that several installations can share a bucket. */
export const backupName = (installationId: string, time: Date) =>
  `shiponce-${time.toISOString().replace(/[-:]|\.\d+/g, '')}-${installationId}.tar.gz.age`;

export const installationOf = (name: string) => /^shiponce-\d{8}T\d{6}Z-(\w+)\.tar\.gz\.age$/.exec(name)?.[1];

/** The bucket for scheduled backups. */
export function openBackupBucket(config: Config, partBytes = PART_BYTES) {
  const { backupS3Url: url, backupS3Prefix: prefix } = config;
  const accessKeyId = config.backupS3AccessKeyId ?? config.s3AccessKeyId;
  const secretAccessKey = config.backupS3SecretAccessKey ?? config.s3SecretAccessKey;
  if (!url || !accessKeyId || !secretAccessKey) {
    throw new Error(
      'Set SHIPONCE_BACKUP_S3_URL, SHIPONCE_BACKUP_S3_ACCESS_KEY_ID and SHIPONCE_BACKUP_S3_SECRET_ACCESS_KEY.',
    );
  }
  const keys = { accessKeyId, secretAccessKey, region: config.backupS3Region ?? config.s3Region };
  const bucket = connectBucket(url, keys, 'SHIPONCE_BACKUP_S3_*');
  const text = async (request: Parameters<typeof bucket>[0]) => (await (await bucket(request))?.text()) ?? '';
  const query = (values: Record<string, string>) => `?${new URLSearchParams(values)}`;

  return {
    /** The names of the backups in it, oldest first. */
    async list(): Promise<string[]> {
      const names: string[] = [];
      for (let from = {}; ; ) {
        const xml = await text({
          method: 'GET',
          target: query({ 'list-type': '2', prefix: `${prefix}shiponce-`, ...from }),
        });
        if (!xml.includes('<ListBucketResult')) throw new Error('SHIPONCE_BACKUP_S3_URL does not name a bucket.');
        names.push(...elements(xml, 'Key').map((key) => key.slice(prefix.length)));
        const [token] = elements(xml, 'NextContinuationToken');
        if (!token) return names.filter(installationOf).sort();
        from = { 'continuation-token': token };
      }
    },

    /** The object appears only once all of it is there. */
    async upload(name: string, path: string, signal: AbortSignal): Promise<void> {
      const key = prefix + name;
      const { size } = await stat(path);
      const length = Math.max(partBytes, Math.ceil(size / MOST_PARTS));
      const from = (start: number) => ({
        key,
        size: Math.min(length, size - start),
        open: () => createReadStream(path, { start, end: start + length - 1 }),
      });
      if (size <= length) return void (await text({ method: 'PUT', target: key, blob: from(0), signal }));

      const [uploadId = ''] = elements(await text({ method: 'POST', target: `${key}?uploads`, signal }), 'UploadId');
      try {
        let parts = '';
        for (let start = 0, number = 1; start < size; start += length, number++) {
          const target = key + query({ partNumber: String(number), uploadId });
          let etag: unknown;
          await text({
            method: 'PUT',
            target,
            blob: from(start),
            signal,
            onHeaders: (headers) => (etag = headers.etag),
          });
          parts += `<Part><PartNumber>${number}</PartNumber><ETag>${etag}</ETag></Part>`;
        }
        const list = Buffer.from(`<CompleteMultipartUpload>${parts}</CompleteMultipartUpload>`);
        const blob = { key, size: list.length, open: () => [list] };
        // S3 can answer 200 and then report a failure in the body.
        const answer = await text({ method: 'POST', target: key + query({ uploadId }), blob, signal });
        if (!answer.includes('<CompleteMultipartUploadResult'))
          throw new Error(`The bucket did not join the parts (${elements(answer, 'Code')[0] ?? 'no error code'}).`);
      } catch (error) {
        await text({ method: 'DELETE', target: key + query({ uploadId }) }).catch(() => {});
        throw error;
      }
    },

    /** Drops the parts that a killed upload of this installation left, which no listing shows and are paid for all the same. */
    async dropUnfinished(installationId: string): Promise<void> {
      const xml = await text({ method: 'GET', target: query({ uploads: '', prefix: `${prefix}shiponce-` }) });
      for (const upload of elements(xml, 'Upload')) {
        const [[key = ''], [uploadId = '']] = [elements(upload, 'Key'), elements(upload, 'UploadId')];
        if (installationOf(key.slice(prefix.length)) === installationId)
          await text({ method: 'DELETE', target: key + query({ uploadId }) });
      }
    },

    async download(name: string, path: string, signal: AbortSignal): Promise<void> {
      const body = installationOf(name) && (await bucket({ method: 'GET', target: prefix + name, signal }));
      if (!body) throw new Error(`The bucket has no backup ${name}. \`shiponce backups\` lists them.`);
      await writeFile(path, body, { mode: 0o600, signal });
    },

    remove: (name: string) => text({ method: 'DELETE', target: prefix + name }),
  };
}
