import { Cron } from 'croner';
import { z } from 'zod';
import { count, list, seconds } from './values.js';

function isSchedule(text: string): boolean {
  try {
    return new Cron(text, { timezone: 'UTC' }).nextRun() !== null;
  } catch {
    return false;
  }
}

export const snapshotSettings = {
  keepSnapshots: count().default(10).describe("A project's snapshots from before deployments that are kept."),
  keepDailySnapshots: count().default(7).describe("A project's daily snapshots that are kept."),
  dailySnapshotSeconds: seconds().default(86_400).describe('The time between two daily snapshots.'),
  diskCheckSeconds: seconds().default(30).describe("How often apps' use of the disk is measured."),
  adminAppDiskBytes: count().optional().describe("Bytes that each of the admin's own apps may use. Default: no limit."),

  backupRecipients: list()
    .pipe(
      z.array(
        z.string().regex(/^age1[a-z0-9]+$/, 'must list public keys from `shiponce backup-key`, which start with age1'),
      ),
    )
    .prefault('')
    .describe('Public age keys. Backups are encrypted so that any one of their secret keys opens them.'),
  backupS3Url: z
    .url({ protocol: /^https?$/, error: "must be the bucket's http:// or https:// URL" })
    .optional()
    .describe('The URL of an S3 bucket for scheduled backups. Without it, none are made.'),
  backupS3Prefix: z
    .string()
    .regex(/^([\w-][\w.-]*\/)*$/, 'must be folder names, each followed by a slash, such as backups/')
    .default('backups/')
    .describe('Put before the name of each backup in that bucket.'),
  backupS3Region: z.string().optional().describe('Its region. Default: `SHIPONCE_S3_REGION`.'),
  backupS3AccessKeyId: z.string().optional().describe('Its access key. Default: `SHIPONCE_S3_ACCESS_KEY_ID`.'),
  backupS3SecretAccessKey: z.string().optional().describe('The secret of that key.'),
  backupSchedule: z
    .string()
    .refine(isSchedule, 'must be a cron schedule, such as "30 3 * * *"')
    .default('30 3 * * *')
    .describe('When scheduled backups are made, in UTC.'),
  keepBackups: count().default(14).describe('Scheduled backups that are kept in the bucket.'),
};
