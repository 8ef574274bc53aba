import { z } from 'zod';
import { count, seconds } from './values.js';

/** As the CLI and the workspace count it. */
export const MB = 1_000_000;

export const storageSettings = {
  maxUploadMb: count().default(1024).describe('The largest archive, or single file, that one request may carry.'),
  maxSourceMb: count().default(2048).describe("The largest source, or build's static output, once unpacked."),
  maxSourceFiles: count().default(100_000).describe("The most files in a source, or in a build's static output."),
  sourceGraceSeconds: seconds().default(3600).describe('How long an upload is kept while nothing publishes it.'),
  deployedSourceGraceSeconds: seconds()
    .default(5)
    .describe('The least time that a deployed source is kept after its last upload or publish.'),
  s3Url: z
    .url({ protocol: /^https?$/, error: "must be the bucket's http:// or https:// URL" })
    .optional()
    .describe('The URL of an S3 bucket for sources and static releases. Without it, `blobs/` in the data folder.'),
  s3Prefix: z
    .string()
    .regex(/^([\w-][\w.-]*\/)*$/, 'must be folder names, each followed by a slash, such as shiponce/')
    .default('')
    .describe('Put before every key, such as `shiponce/`, to share the bucket.'),
  s3Region: z.string().default('us-east-1').describe('The region that requests to the bucket are signed for.'),
  s3AccessKeyId: z.string().optional().describe('The access key of the bucket.'),
  s3SecretAccessKey: z.string().optional().describe('The secret of that key.'),
  s3CacheMb: count().default(2048).describe('Disk space in the data folder for files fetched from the bucket.'),
};
